apiVersion: policy.open-cluster-management.io/v1
kind: PolicyGenerator
metadata:
  name: sharing
placementBindingDefaults: {name: bind}
policyDefaults:
  namespace: hub
  placement: {name: shared, labelSelector: {env: prod}}
policies:
  - {name: one, manifests: [{path: namespace.yaml}]}
  - {name: two, manifests: [{path: namespace.yaml}], placement: {labelSelector: {matchLabels: {env: prod}}}}
  - {name: three, manifests: [{path: namespace.yaml}], policySets: [implied], generatePlacementWhenInSet: true}
  - {name: four, manifests: [{path: namespace.yaml}], placement: {placementPath: placement.yaml}}
policySetDefaults:
  placement: {labelSelector: {gpu: "", env: lab}}
policySets:
  - {name: declared, description: Made elsewhere., policies: [zebra, aardvark], placement: {placementPath: placement.yaml}}
