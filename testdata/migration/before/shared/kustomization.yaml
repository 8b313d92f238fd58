namespace: hub
resources: [rules.yaml, other.yaml]
