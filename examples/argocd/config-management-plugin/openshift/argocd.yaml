# A merge patch. It replaces whole lists, so add the items that your ArgoCD resource already has.
# No container names a user, because OpenShift assigns one.
apiVersion: argoproj.io/v1beta1
kind: ArgoCD
metadata:
  name: openshift-gitops
spec:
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
    sidecarContainers:
      # Without an image, the operator gives it the repo server's, which has kustomize and Helm.
      - name: policy-generator
        command: [/var/run/argocd/argocd-cmp-server]
        volumeMounts:
          # These two volumes are Argo CD's own. They hold the command and its socket.
          - {name: var-files, mountPath: /var/run/argocd}
          - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
          - {name: policy-generator, mountPath: /opt/generator, readOnly: true}
          - {name: policy-generator-config, mountPath: /home/argocd/cmp-server/config}
          # Not the repo server's /tmp, which holds the clones of every repository.
          - {name: policy-generator-tmp, mountPath: /tmp}
        securityContext:
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
          seccompProfile: {type: RuntimeDefault}
    volumes:
      - {name: policy-generator, emptyDir: {}}
      - {name: policy-generator-config, configMap: {name: policy-generator-plugin}}
      - {name: policy-generator-tmp, emptyDir: {}}
