apiVersion: apps.open-cluster-management.io/v1
kind: PlacementRule
metadata: {name: depots, namespace: hub}
spec: {clusters: [{name: north}, {name: south}]}
