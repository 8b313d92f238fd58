apiVersion: policy.open-cluster-management.io/v1
kind: PolicyGenerator
metadata:
  name: login
policyDefaults:
  namespace: policies
policies:
  - name: login
    placement:
      labelSelector: env=lab
    manifests:
      - path: login.yaml
