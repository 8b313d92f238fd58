apiVersion: policy.open-cluster-management.io/v1
kind: PolicyGenerator
metadata:
  name: legacy-selectors
policyDefaults:
  namespace: legacy-policies
  placement:
    clusterSelector:
      matchExpressions:
        - {key: cloud, operator: NotIn, values: [vsphere]}
policies:
  - name: team-namespace
    manifests:
      - path: namespace.yaml
  - name: gpu-namespace
    placement:
      clusterSelectors:
        env: prod
        gpu: ""  # any value
    manifests:
      - path: namespace.yaml
        patches:
          - metadata:
              name: gpu-jobs
