apiVersion: v1
kind: ConfigMap
metadata:
  name: login-banner
  namespace: kube-public
  annotations:
    config.kubernetes.io/local-config: "true"
data:
  text: Authorised use only.
