apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: oven, namespace: bakery, labels: {heat: high}}
    data: {mode: fan, degrees: "220"}
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: fridge, namespace: bakery}
  - apiVersion: v1
    kind: Secret
    metadata: {name: till, namespace: bakery}
    data: {pin: NDIxMQ==}
  - apiVersion: cluster.open-cluster-management.io/v1alpha1
    kind: ClusterClaim
    metadata: {name: town}
    spec: {value: Ghent}
  - apiVersion: v1
    kind: Node
    metadata:
      name: north
      labels: {node-role.kubernetes.io/infra: "", node-role.kubernetes.io/worker: ""}
  - apiVersion: v1
    kind: Node
    metadata:
      name: south
      labels: {node-role.kubernetes.io/infra: "", node-role.kubernetes.io/storage: ""}
