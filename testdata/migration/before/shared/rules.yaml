# Used by both teams.
apiVersion: apps.open-cluster-management.io/v1
kind: PlacementRule
metadata:
  name: edge
spec:
  clusterConditions:  # online only
    - type: ManagedClusterConditionAvailable
      status: "True"
  clusterSelector:
    # The shops.
    matchLabels:
      site: shop
status: {}
---
apiVersion: policy.open-cluster-management.io/v1
kind: PlacementBinding
metadata:
  name: by-hand
placementRef:
  apiGroup: "apps.open-cluster-management.io"
  kind: PlacementRule
  name: edge
subjects:
  - {apiGroup: policy.open-cluster-management.io, kind: Policy, name: older}
