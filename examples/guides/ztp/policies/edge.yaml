apiVersion: ran.openshift.io/v1
kind: PolicyGenTemplate
metadata:
  name: edge
  namespace: ztp-edge
spec:
  bindingRules:
    profile: edge
  mcp: master
  sourceFiles:
    - fileName: TimeServers.yaml
      policyName: config
      data:
        servers: ntp.example.com
