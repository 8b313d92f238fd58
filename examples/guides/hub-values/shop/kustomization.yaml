generators:
  - policy-generator.yaml
resources:
  - sites.yaml
