apiVersion: v1
kind: ConfigMap
metadata:
  name: sites
  namespace: policies
data:
  dev-1-mtu: "9000"
  prod-1-mut: "1500"
