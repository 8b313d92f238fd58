# A merge patch. It replaces whole lists, so add the items that your ArgoCD resource already has.
# No container names a user, because OpenShift assigns one.
apiVersion: argoproj.io/v1beta1
kind: ArgoCD
metadata:
  name: openshift-gitops
spec:
  kustomizeBuildOptions: --enable-alpha-plugins
  repo:
    initContainers:
      - name: install-policy-generator
        image: registry.example.com/policy-generator
        args: [install]
        env:
          - {name: KUSTOMIZE_PLUGIN_HOME, value: /opt/generator}
        volumeMounts:
          - {name: policy-generator, mountPath: /opt/generator}
        securityContext:
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
          seccompProfile: {type: RuntimeDefault}
    env:
      - {name: KUSTOMIZE_PLUGIN_HOME, value: /opt/generator}
    volumeMounts:
      - {name: policy-generator, mountPath: /opt/generator, readOnly: true}
    volumes:
      - {name: policy-generator, emptyDir: {}}
