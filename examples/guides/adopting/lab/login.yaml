apiVersion: v1
kind: Secret
metadata:
  name: login
  namespace: lab
stringData:
  password: example
