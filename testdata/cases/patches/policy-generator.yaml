apiVersion: policy.open-cluster-management.io/v1
kind: PolicyGenerator
metadata:
  name: patches
policyDefaults: {namespace: hub, generatePolicyPlacement: false}
policies:
  - name: patched
    manifests:
      - path: namespace.yaml
        patches: [{metadata: {name: renamed, annotations: {weight: 3}}}]
      - path: app.yaml
        patches:
          - apiVersion: apps/v1
            kind: Deployment
            metadata: {name: shop, namespace: team, labels: {old: null}}
            spec:
              replicas: 3
              template:
                spec:
                  containers:
                    - {name: sidecar, $patch: delete}
                    - {name: shop, args: [--new], env: [{name: B, value: two}, {name: C, value: three}]}
          - apiVersion: v1
            kind: Service
            metadata: {name: shop, namespace: team}
            spec:
              ports: [{port: 80, protocol: TCP, name: web}, {port: 443, protocol: TCP}]
              selector: {$patch: replace, app: new}
