apiVersion: policy.open-cluster-management.io/v1
kind: PolicyGenerator
metadata:
  name: group-single-node
policyDefaults:
  namespace: ztp-policies
  placement:
    labelSelector: group=single-node
policies:
  - name: single-node-scheduler
    policyAnnotations:
      ran.openshift.io/ztp-deploy-wave: "10"
    manifests:
      - path: source-crs/scheduler.yaml
        patches:
          - spec:
              mastersSchedulable: true
