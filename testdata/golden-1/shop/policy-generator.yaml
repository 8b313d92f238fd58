apiVersion: policy.open-cluster-management.io/v1
kind: PolicyGenerator
metadata:
  name: shop
placementBindingDefaults:
  name: binding-shop
policyDefaults:
  namespace: policies
  # Policies only report until this is `enforce`.
  remediationAction: inform
  placement:
    name: placement-shop
    labelSelector: env=prod
policies:
  - name: quota
    manifests:
      - path: quota.yaml
  - name: secret
    manifests:
      - path: secret.yaml
