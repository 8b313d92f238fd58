apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata:
  name: other
spec: {}
