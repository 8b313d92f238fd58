apiVersion: policy.open-cluster-management.io/v1
kind: PolicyGenerator
metadata:
  name: cert-manager
policyDefaults:
  namespace: policies
policies:
  - name: cert-manager
    placement:
      labelSelector: env=prod
    manifests:
      - path: cert-manager.yaml
