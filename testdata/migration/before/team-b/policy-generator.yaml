apiVersion: policy.open-cluster-management.io/v1
kind: PolicyGenerator
metadata:
  name: team-b
policyDefaults: {namespace: hub}
policies:
- {name: depots, placement: {placementRulePath: rule.yaml}, manifests: [{path: namespace.yaml}]}
- {name: everywhere, manifests: [{path: namespace.yaml}]}
