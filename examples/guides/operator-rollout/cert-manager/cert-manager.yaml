apiVersion: policy.open-cluster-management.io/v1beta1
kind: OperatorPolicy
metadata:
  name: cert-manager
spec:
  complianceType: musthave
  remediationAction: inform
  upgradeApproval: None
  subscription:
    name: cert-manager
    namespace: openshift-operators
    channel: stable
    source: community-operators
    sourceNamespace: openshift-marketplace
