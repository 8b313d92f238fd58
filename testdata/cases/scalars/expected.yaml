---
apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata:
    annotations:
        policy.open-cluster-management.io/categories: CM Configuration Management
        policy.open-cluster-management.io/controls: CM-2 Baseline Configuration
        policy.open-cluster-management.io/description: ""
        policy.open-cluster-management.io/standards: NIST SP 800-53
    name: scalars
    namespace: hub
spec:
    disabled: false
    policy-templates:
        - objectDefinition:
            apiVersion: policy.open-cluster-management.io/v1
            kind: ConfigurationPolicy
            metadata:
                name: scalars
            spec:
                object-templates:
                    - complianceType: musthave
                      objectDefinition:
                        apiVersion: example.com/v1
                        kind: Values
                        metadata:
                            name: values
                        spec:
                            blocks:
                                - |-
                                  a
                                  b
                                - |
                                  a
                                  b
                                - |+
                                  a

                                - |2
                                   a
                                  b
                                - "a \nb"
                            empty:
                                - {}
                                - []
                                - ""
                                - null
                            instant: 2026-05-04T03:02:01Z
                            numbers:
                                - 15
                                - 511
                                - -16
                                - 2000
                                - 2
                                - 1e+07
                                - 2e-05
                                - 18446744073709551615
                            order:
                                "3": 5
                                "20": 6
                                K: 3
                                k-: 4
                                k2: 2
                                k10: 1
                            text:
                                - "On"
                                - "08"
                                - "1:30"
                                - "null"
                                - '- a'
                                - 'a:'
                                - '#a'
                                - it's
                                - "tab\there"
                                - "\U0001F642"
                                - naïve
                                - 1.2.3
                                - <b>
                remediationAction: inform
                severity: low
    remediationAction: inform
