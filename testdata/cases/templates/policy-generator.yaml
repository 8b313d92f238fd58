apiVersion: policy.open-cluster-management.io/v1
kind: PolicyGenerator
metadata:
  name: templates
policyDefaults:
  namespace: hub
  orderPolicies: true
  generatePolicyPlacement: false
policies:
  - name: expanded
    gatekeeperEnforcementAction: warn
    manifests:
      - path: gatekeeper.yaml
      - {path: kyverno.yaml, name: admission}
  - name: ordered
    orderManifests: true
    informGatekeeperPolicies: false
    manifests:
      - path: folder
      - path: gatekeeper.yaml
      - path: namespace.yaml
