object-templates-raw: |
  {{ range $n := until 2 }}
  - complianceType: musthave
    objectDefinition: {apiVersion: v1, kind: Namespace, metadata: {name: "n{{ $n }}"}}
  {{ end }}
