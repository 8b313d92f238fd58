apiVersion: v1
kind: ConfigMap
metadata:
  name: login-banner
  namespace: kube-public
data:
  text: Authorised use only.
