apiVersion: policy.open-cluster-management.io/v1
kind: PolicyGenerator
metadata:
  name: basic
policyDefaults:
  namespace: policies
policies:
  - name: login-banner
    remediationAction: enforce
    placement:
      labelSelector: env=prod,!legacy
    manifests:
      - path: manifests/banner.yaml
