apiVersion: operators.coreos.com/v1alpha1
kind: CatalogSource
metadata:
  name: operators
  namespace: openshift-marketplace
spec:
  sourceType: grpc
  image: registry.example.com/index:v1
