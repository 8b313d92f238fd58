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
                        apiVersion: v1
                        kind: Namespace
                        metadata:
                            annotations:
                                weight: "3"
                            name: renamed
                    - complianceType: musthave
                      objectDefinition:
                        apiVersion: apps/v1
                        kind: Deployment
                        metadata:
                            labels:
                                kept: x
                            name: shop
                            namespace: team
                        spec:
                            replicas: "3"
                            template:
                                spec:
                                    containers:
                                        - args:
                                            - --new
                                          env:
                                            - name: B
                                              value: two
                                            - name: C
                                              value: three
                                            - name: A
                                              value: one
                                          name: shop
                    - complianceType: musthave
                      objectDefinition:
                        apiVersion: v1
                        kind: Service
                        metadata:
                            name: shop
                            namespace: team
                        spec:
                            ports:
                                - port: 443
                                  protocol: TCP
                                - port: 53
                                  protocol: UDP
                                - name: web
                                  port: 80
                                  protocol: TCP
                            selector:
                                app: new
                remediationAction: inform
                severity: low
    remediationAction: inform
