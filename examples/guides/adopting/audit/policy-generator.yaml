apiVersion: policy.open-cluster-management.io/v1
kind: PolicyGenerator
metadata:
  name: audit
policyDefaults:
  namespace: policies
policies:
  - name: audit
    placement:
      labelSelector: env=prod
    manifests:
      - path: audti.yaml
