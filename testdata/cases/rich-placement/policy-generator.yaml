apiVersion: policy.open-cluster-management.io/v1
kind: PolicyGenerator
metadata:
  name: rich-placement
placementBindingDefaults: {name: bind, enforcementName: canary}
policyDefaults:
  namespace: hub
  placement:
    name: fleet
    labelSelector: env=prod,nodes>3
    clusterSets: [edge]
  enforcementPlacement: {name: canaries, labelSelector: canary}
policies:
  - {name: one, manifests: [{path: namespace.yaml}]}
  - {name: two, manifests: [{path: namespace.yaml}]}
  - name: three
    manifests: [{path: namespace.yaml}]
    placement:
      claimSelector: clusterset.k8s.io=east,cores<64
      numberOfClusters: 2
      tolerations: [{key: repair, operator: Exists, effect: NoSelect, tolerationSeconds: 300}]
    enforcementPlacement: null
  - name: four
    manifests: [{path: namespace.yaml}]
    placement: {clusterSets: [], tolerations: []}
    enforcementPlacement: {numberOfClusters: 1}
