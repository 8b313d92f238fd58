apiVersion: policy.open-cluster-management.io/v1
kind: PolicyGenerator
metadata:
  name: as-function
  annotations:
    # Without --enable-exec, kustomize skips this generator and still succeeds.
    config.kubernetes.io/function: |
      exec:
        path: policy-generator
policyDefaults:
  namespace: policies
policies:
  - name: team-namespace
    placement:
      labelSelector:
        version: 4.10
    manifests:
      - path: namespace.yaml
