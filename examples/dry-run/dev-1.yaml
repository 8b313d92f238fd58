apiVersion: generator.policy.open-cluster-management.io/v1
kind: ExportCoverage
metadata:
  name: coverage
kinds:
  - {group: "", kind: ConfigMap, namespaced: true, versions: [v1]}
  - {group: "", kind: Namespace, namespaced: false, versions: [v1]}
  - {group: "", kind: ResourceQuota, namespaced: true, versions: [v1]}
  - {group: "", kind: ServiceAccount, namespaced: true, versions: [v1]}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  namespace: shop
data:
  currency: EUR
  theme: dark
  timeout: 10s
---
apiVersion: v1
kind: Namespace
metadata:
  name: shop
