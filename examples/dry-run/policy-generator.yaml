apiVersion: policy.open-cluster-management.io/v1
kind: PolicyGenerator
metadata:
  name: shop
policyDefaults:
  namespace: policies
  placement:
    labelSelector: env in (dev, prod)
policies:
  - name: settings
    remediationAction: enforce
    manifests:
      - path: manifests/settings.yaml
  - name: no-debugging
    manifests:
      - path: manifests/debugger.yaml
        complianceType: mustnothave
  - name: quota
    dependencies:
      - name: settings
    manifests:
      - path: manifests/quota.yaml
