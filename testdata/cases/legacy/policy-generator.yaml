apiVersion: policy.open-cluster-management.io/v1
kind: PolicyGenerator
metadata:
  name: legacy
placementBindingDefaults: {name: bind}
policyDefaults:
  namespace: hub
  placement:
    clusterSelector:
      matchExpressions:
        - {key: cloud, operator: NotIn, values: [red hat]}
policies:
  - {name: inherited, manifests: [{path: namespace.yaml}]}
  - {name: pairs, manifests: [{path: namespace.yaml}], placement: {clusterSelectors: {gpu: "", env: lab}}}
  - {name: named, manifests: [{path: namespace.yaml}], placement: {placementRuleName: existing}}
