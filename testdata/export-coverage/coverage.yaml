# Stands for the exports that users have stored. Never change it.
apiVersion: generator.policy.open-cluster-management.io/v1
kind: ExportCoverage
metadata: {name: coverage}
allKinds: false
kinds:
  - {group: "", kind: ConfigMap, namespaced: true, versions: [v1]}
  - {group: tools.example, kind: Lathe, namespaced: false}
  - {group: tools.example, kind: Drill, versions: []}
