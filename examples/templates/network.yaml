apiVersion: v1
kind: ConfigMap
metadata:
  name: network
  namespace: ops
data:
  mtu: '{{hub fromConfigMap "" "sites" (printf "%s-mtu" .ManagedClusterName) hub}}'
  domain: '{{ fromConfigMap "ops" "dns" "domain" }}'
