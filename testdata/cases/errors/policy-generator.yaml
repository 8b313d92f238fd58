apiVersion: policy.open-cluster-management.io/v1
kind: PolicyGenerator
metadata:
  name: errors
policyDefaults:
  namespace: hub
  severity: hihg
policies:
  - name: One
    placement:
      labelSelector:
        matchExpression: [{key: env, operator: Exists}]
    manifests:
      - path: namespace.yml
        complianceTyp: musthave
