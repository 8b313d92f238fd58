apiVersion: policy.open-cluster-management.io/v1
kind: PolicyGenerator
metadata:
  name: settings
policyDefaults:
  namespace: policies
policies:
  - name: settings
    placement:
      labelSelector: env=prod
    manifests:
      - path: settings.yaml
