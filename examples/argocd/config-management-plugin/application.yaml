apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: policies
spec:
  project: default
  source:
    repoURL: https://git.example.com/fleet.git
    targetRevision: main
    path: policies
    plugin:
      name: policy-generator
  destination:
    server: https://kubernetes.default.svc
