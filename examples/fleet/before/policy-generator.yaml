apiVersion: policy.open-cluster-management.io/v1
kind: PolicyGenerator
metadata:
  name: fleet
policyDefaults:
  namespace: policies
policies:
  - name: team-namespace
    remediationAction: enforce
    pruneObjectBehavior: DeleteAll
    placement:
      labelSelector: env in (dev,prod)
    manifests:
      - path: namespace.yaml
  - name: team-quota
    dependencies:
      - name: team-namespace
    placement:
      labelSelector: nodes>3
    enforcementPlacement:
      labelSelector: canary
    manifests:
      - path: quota.yaml
