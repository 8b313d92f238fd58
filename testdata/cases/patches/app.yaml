apiVersion: apps/v1
kind: Deployment
metadata: {name: shop, namespace: team, labels: {old: x, kept: x}}
spec:
  replicas: '{{hub .ManagedClusterLabels.size hub}}'
  template:
    spec:
      containers:
        - {name: shop, args: [--old], env: [{name: A, value: one}, {name: B, value: b}]}
        - {name: sidecar}
---
apiVersion: v1
kind: Service
metadata: {name: shop, namespace: team}
spec:
  ports: [{port: 53, protocol: UDP}, {port: 80, protocol: TCP}]
  selector: {app: shop, tier: web}
