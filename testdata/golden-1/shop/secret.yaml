apiVersion: v1
kind: Secret
metadata:
  name: database
  namespace: shop
stringData:
  password: example
