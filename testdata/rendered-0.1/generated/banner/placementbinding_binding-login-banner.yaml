apiVersion: policy.open-cluster-management.io/v1
kind: PlacementBinding
metadata:
  annotations:
    generator.policy.open-cluster-management.io/managed-annotations: ""
    generator.policy.open-cluster-management.io/managed-labels: ""
    generator.policy.open-cluster-management.io/owner: banner
    generator.policy.open-cluster-management.io/source: policy-generator.yaml
  name: binding-login-banner
  namespace: policies
placementRef:
  apiGroup: cluster.open-cluster-management.io
  kind: Placement
  name: placement-login-banner
subjects:
- apiGroup: policy.open-cluster-management.io
  kind: Policy
  name: login-banner
