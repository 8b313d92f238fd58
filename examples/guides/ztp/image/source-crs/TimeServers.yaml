apiVersion: v1
kind: ConfigMap
metadata:
  name: time-servers
  namespace: kube-system
  annotations:
    ran.openshift.io/ztp-deploy-wave: "10"
data:
  pool: $mcp
  servers: $servers
