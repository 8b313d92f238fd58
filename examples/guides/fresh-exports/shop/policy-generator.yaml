apiVersion: policy.open-cluster-management.io/v1
kind: PolicyGenerator
metadata:
  name: quota
policyDefaults:
  namespace: policies
policies:
  - name: quota
    placement:
      labelSelector: env=prod
    manifests:
      - path: quota.yaml
