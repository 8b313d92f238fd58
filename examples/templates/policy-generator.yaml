apiVersion: policy.open-cluster-management.io/v1
kind: PolicyGenerator
metadata:
  name: network
policyDefaults:
  namespace: policies
policies:
  - name: network
    remediationAction: enforce
    placement:
      labelSelector: env in (dev, prod)
    manifests:
      - path: network.yaml
