apiVersion: policy.open-cluster-management.io/v1
kind: PolicyGenerator
metadata:
  name: shop
policyDefaults:
  namespace: policies
  consolidateManifests: false
  placement:
    labelSelector: env=prod
policies:
  - name: shop
    manifests:
      - path: app
      - path: raw.yaml
