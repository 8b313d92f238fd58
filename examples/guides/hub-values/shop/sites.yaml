apiVersion: v1
kind: ConfigMap
metadata:
  name: sites
  namespace: policies
data:
  prod-1: eu-west
