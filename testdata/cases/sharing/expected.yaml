---
apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata:
    annotations:
        policy.open-cluster-management.io/categories: CM Configuration Management
        policy.open-cluster-management.io/controls: CM-2 Baseline Configuration
        policy.open-cluster-management.io/description: ""
        policy.open-cluster-management.io/standards: NIST SP 800-53
    name: one
    namespace: hub
spec:
    disabled: false
    policy-templates:
        - objectDefinition:
            apiVersion: policy.open-cluster-management.io/v1
            kind: ConfigurationPolicy
            metadata:
                name: one
            spec:
                object-templates:
                    - complianceType: musthave
                      objectDefinition:
                        apiVersion: v1
                        kind: Namespace
                        metadata:
                            name: team
                remediationAction: inform
                severity: low
    remediationAction: inform
---
apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata:
    annotations:
        policy.open-cluster-management.io/categories: CM Configuration Management
        policy.open-cluster-management.io/controls: CM-2 Baseline Configuration
        policy.open-cluster-management.io/description: ""
        policy.open-cluster-management.io/standards: NIST SP 800-53
    name: two
    namespace: hub
spec:
    disabled: false
    policy-templates:
        - objectDefinition:
            apiVersion: policy.open-cluster-management.io/v1
            kind: ConfigurationPolicy
            metadata:
                name: two
            spec:
                object-templates:
                    - complianceType: musthave
                      objectDefinition:
                        apiVersion: v1
                        kind: Namespace
                        metadata:
                            name: team
                remediationAction: inform
                severity: low
    remediationAction: inform
---
apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata:
    annotations:
        policy.open-cluster-management.io/categories: CM Configuration Management
        policy.open-cluster-management.io/controls: CM-2 Baseline Configuration
        policy.open-cluster-management.io/description: ""
        policy.open-cluster-management.io/standards: NIST SP 800-53
    name: three
    namespace: hub
spec:
    disabled: false
    policy-templates:
        - objectDefinition:
            apiVersion: policy.open-cluster-management.io/v1
            kind: ConfigurationPolicy
            metadata:
                name: three
            spec:
                object-templates:
                    - complianceType: musthave
                      objectDefinition:
                        apiVersion: v1
                        kind: Namespace
                        metadata:
                            name: team
                remediationAction: inform
                severity: low
    remediationAction: inform
---
apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata:
    annotations:
        policy.open-cluster-management.io/categories: CM Configuration Management
        policy.open-cluster-management.io/controls: CM-2 Baseline Configuration
        policy.open-cluster-management.io/description: ""
        policy.open-cluster-management.io/standards: NIST SP 800-53
    name: four
    namespace: hub
spec:
    disabled: false
    policy-templates:
        - objectDefinition:
            apiVersion: policy.open-cluster-management.io/v1
            kind: ConfigurationPolicy
            metadata:
                name: four
            spec:
                object-templates:
                    - complianceType: musthave
                      objectDefinition:
                        apiVersion: v1
                        kind: Namespace
                        metadata:
                            name: team
                remediationAction: inform
                severity: low
    remediationAction: inform
---
apiVersion: policy.open-cluster-management.io/v1beta1
kind: PolicySet
metadata:
    name: declared
    namespace: hub
spec:
    description: Made elsewhere.
    policies:
        - aardvark
        - zebra
---
apiVersion: policy.open-cluster-management.io/v1beta1
kind: PolicySet
metadata:
    name: implied
    namespace: hub
spec:
    description: ""
    policies:
        - three
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata:
    name: shared
    namespace: hub
spec:
    predicates:
        - requiredClusterSelector:
            labelSelector:
                matchExpressions:
                    - key: env
                      operator: In
                      values:
                        - prod
    tolerations:
        - key: cluster.open-cluster-management.io/unavailable
          operator: Exists
        - key: cluster.open-cluster-management.io/unreachable
          operator: Exists
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata:
    name: shared2
    namespace: hub
spec:
    predicates:
        - requiredClusterSelector:
            labelSelector:
                matchLabels:
                    env: prod
    tolerations:
        - key: cluster.open-cluster-management.io/unavailable
          operator: Exists
        - key: cluster.open-cluster-management.io/unreachable
          operator: Exists
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata:
    name: by-hand
    namespace: hub
spec:
    clusterSets:
        - edge
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata:
    name: shared3
    namespace: hub
spec:
    predicates:
        - requiredClusterSelector:
            labelSelector:
                matchExpressions:
                    - key: env
                      operator: In
                      values:
                        - lab
                    - key: gpu
                      operator: Exists
    tolerations:
        - key: cluster.open-cluster-management.io/unavailable
          operator: Exists
        - key: cluster.open-cluster-management.io/unreachable
          operator: Exists
---
apiVersion: policy.open-cluster-management.io/v1
kind: PlacementBinding
metadata:
    name: bind
    namespace: hub
placementRef:
    apiGroup: cluster.open-cluster-management.io
    kind: Placement
    name: by-hand
subjects:
    - apiGroup: policy.open-cluster-management.io
      kind: Policy
      name: four
    - apiGroup: policy.open-cluster-management.io
      kind: PolicySet
      name: declared
---
apiVersion: policy.open-cluster-management.io/v1
kind: PlacementBinding
metadata:
    name: bind2
    namespace: hub
placementRef:
    apiGroup: cluster.open-cluster-management.io
    kind: Placement
    name: shared
subjects:
    - apiGroup: policy.open-cluster-management.io
      kind: Policy
      name: one
    - apiGroup: policy.open-cluster-management.io
      kind: Policy
      name: three
---
apiVersion: policy.open-cluster-management.io/v1
kind: PlacementBinding
metadata:
    name: binding-two
    namespace: hub
placementRef:
    apiGroup: cluster.open-cluster-management.io
    kind: Placement
    name: shared2
subjects:
    - apiGroup: policy.open-cluster-management.io
      kind: Policy
      name: two
---
apiVersion: policy.open-cluster-management.io/v1
kind: PlacementBinding
metadata:
    name: bind3
    namespace: hub
placementRef:
    apiGroup: cluster.open-cluster-management.io
    kind: Placement
    name: shared3
subjects:
    - apiGroup: policy.open-cluster-management.io
      kind: PolicySet
      name: implied
