---
apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata:
    annotations:
        owner: platform
        policy.open-cluster-management.io/categories: AC Access Control,AU Audit
        policy.open-cluster-management.io/controls: CM-2 Baseline Configuration
        policy.open-cluster-management.io/description: From the defaults.
        policy.open-cluster-management.io/standards: ""
    labels:
        wave: "10"
    name: inherits
    namespace: hub
spec:
    dependencies:
        - apiVersion: policy.open-cluster-management.io/v1
          compliance: Compliant
          kind: Policy
          name: base
          namespace: other
    disabled: false
    hubTemplateOptions:
        serviceAccountName: reader
    policy-templates:
        - extraDependencies:
            - apiVersion: policy.open-cluster-management.io/v1
              compliance: NonCompliant
              kind: CertificatePolicy
              name: certs
          objectDefinition:
            apiVersion: policy.open-cluster-management.io/v1
            kind: ConfigurationPolicy
            metadata:
                annotations:
                    note: "yes"
                name: inherits
            spec:
                customMessage:
                    compliant: fine
                evaluationInterval:
                    compliant: 1h30m
                    noncompliant: 45s
                namespaceSelector:
                    matchExpressions:
                        - key: frozen
                          operator: DoesNotExist
                          values: []
                    include:
                        - team-*
                object-templates:
                    - complianceType: MustOnlyHave
                      metadataComplianceType: musthave
                      objectDefinition:
                        apiVersion: v1
                        kind: Namespace
                        metadata:
                            name: team
                      recordDiff: Log
                remediationAction: inform
                severity: High
    remediationAction: inform
---
apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata:
    annotations:
        policy.open-cluster-management.io/categories: AC Access Control,AU Audit
        policy.open-cluster-management.io/controls: CM-2 Baseline Configuration
        policy.open-cluster-management.io/description: From the defaults.
        policy.open-cluster-management.io/standards: ""
    labels:
        wave: "10"
    name: overrides
    namespace: hub
spec:
    copyPolicyMetadata: false
    disabled: true
    hubTemplateOptions:
        serviceAccountName: reader
    policy-templates:
        - ignorePending: true
          objectDefinition:
            apiVersion: policy.open-cluster-management.io/v1
            kind: ConfigurationPolicy
            metadata:
                annotations:
                    note: "yes"
                name: overrides
            spec:
                customMessage:
                    compliant: fine
                evaluationInterval:
                    noncompliant: 45s
                namespaceSelector:
                    exclude:
                        - kube-*
                object-templates:
                    - complianceType: musthave
                      objectDefinition:
                        apiVersion: v1
                        kind: Namespace
                        metadata:
                            name: team
                pruneObjectBehavior: DeleteAll
                remediationAction: enforce
                severity: High
        - objectDefinition:
            apiVersion: policy.open-cluster-management.io/v1
            kind: ConfigurationPolicy
            metadata:
                annotations:
                    note: "yes"
                name: overrides2
            spec:
                customMessage:
                    compliant: fine
                evaluationInterval:
                    noncompliant: 45s
                namespaceSelector:
                    exclude:
                        - kube-*
                object-templates:
                    - complianceType: musthave
                      objectDefinition:
                        apiVersion: v1
                        kind: Namespace
                        metadata:
                            name: team
                      objectSelector:
                        matchLabels:
                            a: b
                      recreateOption: Always
                remediationAction: InformOnly
                severity: High
---
apiVersion: policy.open-cluster-management.io/v1
kind: PlacementBinding
metadata:
    name: all
    namespace: hub
placementRef:
    apiGroup: cluster.open-cluster-management.io
    kind: Placement
    name: everywhere
subjects:
    - apiGroup: policy.open-cluster-management.io
      kind: Policy
      name: inherits
    - apiGroup: policy.open-cluster-management.io
      kind: Policy
      name: overrides
