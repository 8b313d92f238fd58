apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  namespace: shop
data:
  currency: EUR
  timeout: 30s
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: checkout
  namespace: shop
