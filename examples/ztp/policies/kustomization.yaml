generators:
  - common.yaml
  - group-single-node.yaml
resources:
  - namespace.yaml
