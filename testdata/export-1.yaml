---
apiVersion: generator.policy.open-cluster-management.io/v1
kind: ExportCoverage
metadata:
    name: coverage
allKinds: false
kinds:
    - group: ""
      kind: Namespace
      namespaced: false
      versions:
        - v1
    - group: ""
      kind: Secret
      namespaced: true
      versions:
        - v1
    - group: tools.example
      kind: Drill
      versions: []
    - group: tools.example
      kind: Lathe
      namespaced: false
      versions:
        - v1
        - v2
---
apiVersion: v1
data:
    k: (not exported)
kind: Secret
metadata:
    annotations:
        openshift.io/token-secret.value: (not exported)
    name: s
    namespace: ops
type: Opaque
---
apiVersion: tools.example/v1
guard: "on"
kind: Lathe
metadata:
    name: big
rpm: 900
