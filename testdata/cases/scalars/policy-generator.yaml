apiVersion: policy.open-cluster-management.io/v1
kind: PolicyGenerator
metadata:
  name: scalars
policyDefaults: {namespace: hub, generatePolicyPlacement: false}
policies:
  - {name: scalars, manifests: [{path: values.yaml}]}
