apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata:
  annotations:
    generator.policy.open-cluster-management.io/managed-annotations: policy.open-cluster-management.io/categories,policy.open-cluster-management.io/controls,policy.open-cluster-management.io/description,policy.open-cluster-management.io/standards
    generator.policy.open-cluster-management.io/managed-labels: wave
    generator.policy.open-cluster-management.io/owner: banner
    generator.policy.open-cluster-management.io/source: policy-generator.yaml
    policy.open-cluster-management.io/categories: CM Configuration Management
    policy.open-cluster-management.io/controls: CM-2 Baseline Configuration
    policy.open-cluster-management.io/description: ""
    policy.open-cluster-management.io/standards: NIST SP 800-53
  labels:
    wave: first
    added-by-hand: kept
  name: login-banner
  namespace: policies
spec:
  disabled: false
  policy-templates:
  - objectDefinition:
      apiVersion: policy.open-cluster-management.io/v1
      kind: ConfigurationPolicy
      metadata:
        name: login-banner
      spec:
        object-templates:
        - complianceType: musthave
          objectDefinition:
            apiVersion: v1
            data:
              text: Authorised use only.
            kind: ConfigMap
            metadata:
              name: login-banner
              namespace: kube-public
        remediationAction: enforce
        severity: low
  remediationAction: enforce
