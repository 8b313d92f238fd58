apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata:
  name: written
  namespace: policies
spec:
  disabled: true
  policy-templates: []
