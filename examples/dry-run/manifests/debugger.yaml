apiVersion: v1
kind: ServiceAccount
metadata:
  name: debugger
  namespace: shop
