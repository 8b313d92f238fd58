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
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata:
    name: fleet
    namespace: hub
spec:
    clusterSets:
        - edge
    predicates:
        - requiredClusterSelector:
            celSelector:
                celExpressions:
                    - has(managedCluster.metadata.labels) && "nodes" in managedCluster.metadata.labels && managedCluster.metadata.labels["nodes"].matches("^[+-]?[0-9]+$") && int(managedCluster.metadata.labels["nodes"]) > 3
            labelSelector:
                matchExpressions:
                    - key: env
                      operator: In
                      values:
                        - prod
                    - key: nodes
                      operator: Exists
    tolerations:
        - key: cluster.open-cluster-management.io/unavailable
          operator: Exists
        - key: cluster.open-cluster-management.io/unreachable
          operator: Exists
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata:
    name: fleet2
    namespace: hub
spec:
    clusterSets:
        - edge
    numberOfClusters: 2
    predicates:
        - requiredClusterSelector:
            celSelector:
                celExpressions:
                    - has(managedCluster.metadata.labels) && "nodes" in managedCluster.metadata.labels && managedCluster.metadata.labels["nodes"].matches("^[+-]?[0-9]+$") && int(managedCluster.metadata.labels["nodes"]) > 3
                    - has(managedCluster.status.clusterClaims) && managedCluster.status.clusterClaims.exists(c, c.name == "cores" && c.value.matches("^[+-]?[0-9]+$") && int(c.value) < 64)
            claimSelector:
                matchExpressions:
                    - key: clusterset.k8s.io
                      operator: In
                      values:
                        - east
                    - key: cores
                      operator: Exists
            labelSelector:
                matchExpressions:
                    - key: env
                      operator: In
                      values:
                        - prod
                    - key: nodes
                      operator: Exists
    tolerations:
        - effect: NoSelect
          key: repair
          operator: Exists
          tolerationSeconds: 300
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata:
    name: fleet3
    namespace: hub
spec:
    predicates:
        - requiredClusterSelector:
            celSelector:
                celExpressions:
                    - has(managedCluster.metadata.labels) && "nodes" in managedCluster.metadata.labels && managedCluster.metadata.labels["nodes"].matches("^[+-]?[0-9]+$") && int(managedCluster.metadata.labels["nodes"]) > 3
            labelSelector:
                matchExpressions:
                    - key: env
                      operator: In
                      values:
                        - prod
                    - key: nodes
                      operator: Exists
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata:
    name: canaries
    namespace: hub
spec:
    predicates:
        - requiredClusterSelector:
            labelSelector:
                matchExpressions:
                    - key: canary
                      operator: Exists
    tolerations:
        - key: cluster.open-cluster-management.io/unavailable
          operator: Exists
        - key: cluster.open-cluster-management.io/unreachable
          operator: Exists
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata:
    name: canaries2
    namespace: hub
spec:
    numberOfClusters: 1
    predicates:
        - requiredClusterSelector:
            labelSelector:
                matchExpressions:
                    - key: canary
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
    name: fleet
subjects:
    - apiGroup: policy.open-cluster-management.io
      kind: Policy
      name: one
    - apiGroup: policy.open-cluster-management.io
      kind: Policy
      name: two
---
apiVersion: policy.open-cluster-management.io/v1
kind: PlacementBinding
metadata:
    name: binding-three
    namespace: hub
placementRef:
    apiGroup: cluster.open-cluster-management.io
    kind: Placement
    name: fleet2
subjects:
    - apiGroup: policy.open-cluster-management.io
      kind: Policy
      name: three
---
apiVersion: policy.open-cluster-management.io/v1
kind: PlacementBinding
metadata:
    name: binding-four
    namespace: hub
placementRef:
    apiGroup: cluster.open-cluster-management.io
    kind: Placement
    name: fleet3
subjects:
    - apiGroup: policy.open-cluster-management.io
      kind: Policy
      name: four
---
apiVersion: policy.open-cluster-management.io/v1
bindingOverrides:
    remediationAction: enforce
kind: PlacementBinding
metadata:
    name: canary
    namespace: hub
placementRef:
    apiGroup: cluster.open-cluster-management.io
    kind: Placement
    name: canaries
subFilter: restricted
subjects:
    - apiGroup: policy.open-cluster-management.io
      kind: Policy
      name: one
    - apiGroup: policy.open-cluster-management.io
      kind: Policy
      name: two
---
apiVersion: policy.open-cluster-management.io/v1
bindingOverrides:
    remediationAction: enforce
kind: PlacementBinding
metadata:
    name: binding-four-enforcement
    namespace: hub
placementRef:
    apiGroup: cluster.open-cluster-management.io
    kind: Placement
    name: canaries2
subFilter: restricted
subjects:
    - apiGroup: policy.open-cluster-management.io
      kind: Policy
      name: four
