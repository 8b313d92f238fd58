---
apiVersion: generator.policy.open-cluster-management.io/v2
kind: ExportCoverage
metadata:
    name: coverage
date: "2027-01-05T05:05:28Z"
hub: false
cluster: dev-1
kinds:
    - group: ""
      kind: ConfigMap
      namespaced: true
      only:
        - ops/old
      versions:
        - v1
    - group: ""
      kind: Namespace
      namespaced: false
      only:
        - ops
      versions:
        - v1
    - group: ""
      kind: Secret
      namespaced: true
      only:
        - ops/s
      versions:
        - v1
    - group: apiextensions.k8s.io
      kind: CustomResourceDefinition
      namespaced: false
      only:
        - lathes.tools.example
      versions:
        - v1
    - group: policy.open-cluster-management.io
      kind: CertificatePolicy
      versions: []
    - group: policy.open-cluster-management.io
      kind: ConfigurationPolicy
      namespaced: true
      only:
        - dev-1/*
      versions:
        - v1
    - group: policy.open-cluster-management.io
      kind: OperatorPolicy
      versions: []
    - group: tools.example
      kind: Drill
      versions: []
    - group: tools.example
      kind: Lathe
      namespaced: false
      only:
        - big
      versions:
        - v1
        - v2
---
apiVersion: v1
data:
    k: v
kind: ConfigMap
metadata:
    name: old
    namespace: ops
---
apiVersion: v1
kind: Namespace
metadata:
    name: ops
---
apiVersion: v1
data:
    k: (not exported)
kind: Secret
metadata:
    annotations:
        note: (not exported)
        openshift.io/token-secret.value: (not exported)
    name: s
    namespace: ops
type: Opaque
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
    annotations:
        generator.policy.open-cluster-management.io/outline: "true"
    name: lathes.tools.example
spec:
    versions:
        - name: v1
          schema:
            openAPIV3Schema:
                properties:
                    description:
                        type: string
---
apiVersion: policy.open-cluster-management.io/v1
kind: ConfigurationPolicy
metadata:
    annotations:
        generator.policy.open-cluster-management.io/outline: "true"
    name: lathe
    namespace: dev-1
    ownerReferences:
        - kind: Policy
          name: policies.lathe
spec:
    object-templates:
        - complianceType: musthave
          objectDefinition:
            apiVersion: tools.example/v1
            kind: Lathe
            metadata:
                name: big
    remediationAction: enforce
status:
    compliant: Compliant
    relatedObjects:
        - object:
            apiVersion: v1
            kind: ConfigMap
            metadata:
                name: old
                namespace: ops
          properties:
            createdByPolicy: true
---
apiVersion: tools.example/v1
guard: "on"
kind: Lathe
metadata:
    name: big
rpm: 900
---
apiVersion: generator.policy.open-cluster-management.io/v2
kind: ExportEnd
metadata:
    name: end
