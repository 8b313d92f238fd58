apiVersion: policy.open-cluster-management.io/v1
kind: PolicyGenerator
metadata:
  name: name-suffix
policyDefaults:
  namespace: policies
policies:
  - name: team-namespace
    policySets: [baseline]
    manifests:
      - path: namespace.yaml
policySetDefaults:
  placement:
    labelSelector: env=staging
