apiVersion: v1
kind: ConfigMap
metadata:
  name: dns
  namespace: ops
data:
  domain: dev.example.com
