apiVersion: policy.open-cluster-management.io/v1
kind: PolicyGenerator
metadata:
  name: banner
policyDefaults:
  namespace: policies
policies:
  - name: banner
    placement:
      labelSelector: env=prod
    manifests:
      - path: banner.yaml
