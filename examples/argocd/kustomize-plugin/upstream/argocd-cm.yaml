apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  # This replaces the value, so add the options that you already have.
  kustomize.buildOptions: --enable-alpha-plugins
