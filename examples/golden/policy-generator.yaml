apiVersion: policy.open-cluster-management.io/v1
kind: PolicyGenerator
metadata:
  name: golden
policyDefaults:
  namespace: policies
policies:
  - name: team-namespace
    placement:
      labelSelector: env in (prod,staging)
    manifests:
      - path: namespace.yaml
