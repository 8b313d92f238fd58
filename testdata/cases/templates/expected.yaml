---
apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata:
    annotations:
        policy.open-cluster-management.io/categories: CM Configuration Management
        policy.open-cluster-management.io/controls: CM-2 Baseline Configuration
        policy.open-cluster-management.io/description: ""
        policy.open-cluster-management.io/standards: NIST SP 800-53
    name: expanded
    namespace: hub
spec:
    disabled: false
    policy-templates:
        - objectDefinition:
            apiVersion: policy.open-cluster-management.io/v1
            kind: ConfigurationPolicy
            metadata:
                name: admission
            spec:
                object-templates:
                    - complianceType: musthave
                      objectDefinition:
                        apiVersion: constraints.gatekeeper.sh/v1beta1
                        kind: RequiredLabels
                        metadata:
                            name: cost-centre
                        spec:
                            enforcementAction: warn
                    - complianceType: musthave
                      objectDefinition:
                        apiVersion: policies.kyverno.io/v1
                        kind: NamespacedValidatingPolicy
                        metadata:
                            name: no-latest
                remediationAction: inform
                severity: low
        - objectDefinition:
            apiVersion: policy.open-cluster-management.io/v1
            kind: ConfigurationPolicy
            metadata:
                name: inform-gatekeeper-audit-cost-centre
            spec:
                namespaceSelector:
                    exclude:
                        - kube-*
                    include:
                        - '*'
                object-templates:
                    - complianceType: musthave
                      objectDefinition:
                        apiVersion: constraints.gatekeeper.sh/v1beta1
                        kind: RequiredLabels
                        metadata:
                            name: cost-centre
                        status:
                            totalViolations: 0
                remediationAction: inform
                severity: low
        - objectDefinition:
            apiVersion: policy.open-cluster-management.io/v1
            kind: ConfigurationPolicy
            metadata:
                name: inform-gatekeeper-admission-cost-centre
            spec:
                namespaceSelector:
                    exclude:
                        - kube-*
                    include:
                        - '*'
                object-templates:
                    - complianceType: mustnothave
                      objectDefinition:
                        apiVersion: v1
                        kind: Event
                        metadata:
                            annotations:
                                constraint_action: deny
                                constraint_kind: RequiredLabels
                                constraint_name: cost-centre
                                event_type: violation
                remediationAction: inform
                severity: low
        - objectDefinition:
            apiVersion: policy.open-cluster-management.io/v1
            kind: ConfigurationPolicy
            metadata:
                name: inform-kyverno-no-latest
            spec:
                namespaceSelector:
                    exclude:
                        - kube-*
                    include:
                        - '*'
                object-templates:
                    - complianceType: mustnothave
                      objectDefinition:
                        apiVersion: wgpolicyk8s.io/v1alpha2
                        kind: ClusterPolicyReport
                        results:
                            - policy: no-latest
                              result: fail
                    - complianceType: mustnothave
                      objectDefinition:
                        apiVersion: wgpolicyk8s.io/v1alpha2
                        kind: PolicyReport
                        results:
                            - policy: no-latest
                              result: fail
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
    name: ordered
    namespace: hub
spec:
    dependencies:
        - apiVersion: policy.open-cluster-management.io/v1
          compliance: Compliant
          kind: Policy
          name: expanded
          namespace: hub
    disabled: false
    policy-templates:
        - objectDefinition:
            apiVersion: policy.open-cluster-management.io/v1beta1
            kind: OperatorPolicy
            metadata:
                name: logging
            spec:
                complianceType: musthave
                remediationAction: inform
                subscription:
                    name: logging
                upgradeApproval: None
        - extraDependencies:
            - apiVersion: policy.open-cluster-management.io/v1beta1
              compliance: Compliant
              kind: OperatorPolicy
              name: logging
          objectDefinition:
            apiVersion: policy.open-cluster-management.io/v1
            kind: ConfigurationPolicy
            metadata:
                name: ordered
            spec:
                object-templates-raw: |
                    {{ range $n := until 2 }}
                    - complianceType: musthave
                      objectDefinition: {apiVersion: v1, kind: Namespace, metadata: {name: "n{{ $n }}"}}
                    {{ end }}
                remediationAction: inform
                severity: low
        - extraDependencies:
            - apiVersion: policy.open-cluster-management.io/v1
              compliance: Compliant
              kind: ConfigurationPolicy
              name: ordered
          objectDefinition:
            apiVersion: constraints.gatekeeper.sh/v1beta1
            kind: RequiredLabels
            metadata:
                annotations:
                    policy.open-cluster-management.io/severity: low
                name: cost-centre
        - extraDependencies:
            - apiVersion: constraints.gatekeeper.sh/v1beta1
              compliance: Compliant
              kind: RequiredLabels
              name: cost-centre
          objectDefinition:
            apiVersion: policy.open-cluster-management.io/v1
            kind: ConfigurationPolicy
            metadata:
                name: ordered2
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
