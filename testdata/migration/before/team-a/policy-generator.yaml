apiVersion: policy.open-cluster-management.io/v1
kind: PolicyGenerator
metadata:
  name: team-a
policyDefaults:
    namespace: hub
    placement:
        placementRuleName: edge  # see ../shared
policies:
    - name: shops
      manifests: [{path: namespace.yaml}]
    - name: labs
      placement:
          clusterSelectors:
              site: lab

      # The same objects.
      manifests: [{path: namespace.yaml}]
