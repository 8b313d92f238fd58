apiVersion: policy.open-cluster-management.io/v1
kind: PolicyGenerator
metadata:
  name: extended-patches
policyDefaults: {namespace: hub, generatePolicyPlacement: false}
policies:
  - name: patched
    manifests:
      - path: router.yaml
        openapi: {path: crd.yaml}
        patches:
          - path: patch.yaml
          - {op: move, from: /spec/routes/1/via, path: /spec/gateway}
          - {op: add, path: /spec/tags/-, value: late}
