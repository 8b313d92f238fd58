apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata:
  annotations:
    generator.policy.open-cluster-management.io/managed-annotations: ""
    generator.policy.open-cluster-management.io/managed-labels: ""
    generator.policy.open-cluster-management.io/owner: banner
    generator.policy.open-cluster-management.io/source: policy-generator.yaml
  name: placement-login-banner
  namespace: policies
spec:
  predicates:
  - requiredClusterSelector:
      labelSelector:
        matchExpressions:
        - key: env
          operator: In
          values:
          - prod
        - key: legacy
          operator: DoesNotExist
  tolerations:
  - key: cluster.open-cluster-management.io/unavailable
    operator: Exists
  - key: cluster.open-cluster-management.io/unreachable
    operator: Exists
