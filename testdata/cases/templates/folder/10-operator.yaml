apiVersion: policy.open-cluster-management.io/v1beta1
kind: OperatorPolicy
metadata:
  name: logging
  namespace: dropped
spec:
  remediationAction: inform
  complianceType: musthave
  upgradeApproval: None
  subscription: {name: logging}
