apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    spec:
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
      containers:
        - name: argocd-repo-server
          env:
            - {name: KUSTOMIZE_PLUGIN_HOME, value: /opt/generator}
          volumeMounts:
            - {name: policy-generator, mountPath: /opt/generator, readOnly: true}
      volumes:
        - {name: policy-generator, emptyDir: {}}
