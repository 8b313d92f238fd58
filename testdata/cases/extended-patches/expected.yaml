---
apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata:
    annotations:
        policy.open-cluster-management.io/categories: CM Configuration Management
        policy.open-cluster-management.io/controls: CM-2 Baseline Configuration
        policy.open-cluster-management.io/description: ""
        policy.open-cluster-management.io/standards: NIST SP 800-53
    name: patched
    namespace: hub
spec:
    disabled: false
    policy-templates:
        - objectDefinition:
            apiVersion: policy.open-cluster-management.io/v1
            kind: ConfigurationPolicy
            metadata:
                name: patched
            spec:
                object-templates:
                    - complianceType: musthave
                      objectDefinition:
                        apiVersion: example.com/v1
                        kind: Router
                        spec:
                            gateway: a
                            routes:
                                - cost: 2
                                  to: south
                                  via: b
                                - to: north
                            tags:
                                - early
                                - late
                remediationAction: inform
                severity: low
    remediationAction: inform
