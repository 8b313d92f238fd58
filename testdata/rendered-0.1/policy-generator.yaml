apiVersion: policy.open-cluster-management.io/v1
kind: PolicyGenerator
metadata:
  name: banner
  annotations:
    config.kubernetes.io/local-config: "true"
policyDefaults:
  namespace: policies
  policyLabels: {wave: first}
policies:
  - name: login-banner
    remediationAction: enforce
    placement:
      labelSelector: env=prod,!legacy
    manifests:
      - path: manifests/banner.yaml
