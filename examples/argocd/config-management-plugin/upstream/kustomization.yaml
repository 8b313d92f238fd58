apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - plugin.yaml
patches:
  - path: repo-server.yaml
# The sidecar runs Argo CD's own image, for its user and for the kustomize, Helm and git that some
# builds need.
replacements:
  - source:
      kind: Deployment
      name: argocd-repo-server
      fieldPath: spec.template.spec.containers.[name=argocd-repo-server].image
    targets:
      - select: {kind: Deployment, name: argocd-repo-server}
        fieldPaths:
          - spec.template.spec.containers.[name=policy-generator].image
