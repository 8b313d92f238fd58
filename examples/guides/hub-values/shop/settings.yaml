apiVersion: v1
kind: Secret
metadata:
  name: database
  namespace: shop
data:
  password: '{{hub fromSecret "" "database" "password" hub}}'
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  namespace: shop
data:
  region: '{{hub fromConfigMap "" "sites" .ManagedClusterName hub}}'
