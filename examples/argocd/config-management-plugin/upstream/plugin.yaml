apiVersion: v1
kind: ConfigMap
metadata:
  name: policy-generator-plugin
data:
  plugin.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: ConfigManagementPlugin
    metadata:
      name: policy-generator
    spec:
      generate:
        command:
          - /opt/generator/policy.open-cluster-management.io/v1/policygenerator/PolicyGenerator
        args: [build, .]
