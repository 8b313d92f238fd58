object-templates-raw: |
  - complianceType: musthave
    objectDefinition:
      apiVersion: v1
      kind: Secret
      metadata: {name: pull, namespace: shop}
      stringData:
        user: example
        token: '{{ fromSecret "vault" "pull" "token" | base64dec }}'
