# Tells kustomize which fields name other objects, so that they get the suffix too.
nameReference:
  - kind: Policy
    group: policy.open-cluster-management.io
    fieldSpecs:
      - {kind: PlacementBinding, path: subjects/name}
      - {kind: PolicySet, path: spec/policies}
      - {kind: Policy, path: spec/dependencies/name}
  - kind: PolicySet
    group: policy.open-cluster-management.io
    fieldSpecs:
      - {kind: PlacementBinding, path: subjects/name}
  - kind: Placement
    group: cluster.open-cluster-management.io
    fieldSpecs:
      - {kind: PlacementBinding, path: placementRef/name}
  - kind: PlacementRule
    group: apps.open-cluster-management.io
    fieldSpecs:
      - {kind: PlacementBinding, path: placementRef/name}
