generators:
  - policy-generator.yaml
nameSuffix: -staging
configurations:
  - name-references.yaml
