apiVersion: policy.open-cluster-management.io/v1
kind: PolicyGenerator
metadata:
  name: common
policyDefaults:
  namespace: ztp-policies
  placement:
    labelSelector: common=true
policies:
  - name: common-catalog
    policyAnnotations:
      ran.openshift.io/ztp-deploy-wave: "1"
    manifests:
      - path: source-crs/catalog.yaml
        patches:
          - spec:
              image: registry.example.com/far-edge/index:v2
