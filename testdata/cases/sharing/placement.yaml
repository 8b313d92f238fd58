apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata:
  name: by-hand
  namespace: hub
spec:
  clusterSets: [edge]
