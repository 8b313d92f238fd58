apiVersion: config.kubernetes.io/v1alpha1
kind: KRMFunctionDefinition
metadata:
  name: policygenerator.policy.open-cluster-management.io
spec:
  description: Turns a PolicyGenerator and plain manifests into Open Cluster Management Policies, Placements and bindings.
  group: policy.open-cluster-management.io
  names:
    kind: PolicyGenerator
  publisher: policy-generator
  tags:
  - generator
  versions:
  - examples:
    - examples/kpt
    - examples/kustomize-function
    idempotent: true
    license: Apache 2.0
    name: v1
    runtime:
      container:
        image: localhost/policy-generator:latest
        requireNetwork: false
        requireStorageMount: false
    schema:
      openAPIV3Schema:
        description: Wraps Kubernetes manifests in Open Cluster Management policies and places them on clusters.
        properties:
          apiVersion:
            description: Always `policy.open-cluster-management.io/v1`.
            type: string
          kind:
            description: Always `PolicyGenerator`.
            type: string
          metadata:
            description: Any content. kustomize and kpt need a `name`.
            type: object
            x-kubernetes-preserve-unknown-fields: true
          placementBindingDefaults:
            description: Names for bindings that have several subjects.
            properties:
              enforcementName:
                description: The same for the bindings of an `enforcementPlacement`.
                type: string
              name:
                description: The name of a PlacementBinding with several subjects. Further ones get the suffix 2, 3, ...
                type: string
            type: object
          placementKind:
            description: '`Placement` makes `clusterSelector` and `clusterSelectors` give Placements, not PlacementRules.'
            enum:
            - Placement
            - PlacementRule
            type: string
          policies:
            description: The policies to generate; at least one.
            items:
              properties:
                categories:
                  description: For the `categories` annotation.
                  items:
                    type: string
                  type: array
                complianceType:
                  description: How an object is compared with the cluster's. `musthave` by default.
                  enum:
                  - musthave
                  - Musthave
                  - MustHave
                  - mustonlyhave
                  - Mustonlyhave
                  - MustOnlyHave
                  - mustnothave
                  - Mustnothave
                  - MustNotHave
                  type: string
                configurationPolicyAnnotations:
                  additionalProperties:
                    type: string
                  description: Annotations of each generated ConfigurationPolicy.
                  type: object
                consolidateManifests:
                  description: Puts all objects into one ConfigurationPolicy. True by default, unless `orderManifests` is set.
                  type: boolean
                controls:
                  description: For the `controls` annotation.
                  items:
                    type: string
                  type: array
                copyPolicyMetadata:
                  description: Whether the copies on clusters get the Policy's labels and annotations. True by default.
                  type: boolean
                customMessage:
                  description: Templates for the status message.
                  properties:
                    compliant:
                      description: While compliant. An empty string clears the inherited value.
                      type: string
                    noncompliant:
                      description: While not compliant. An empty string clears the inherited value.
                      type: string
                  type: object
                dependencies:
                  description: What must have a given compliance before the policy applies. Null clears the inherited list.
                  items:
                    properties:
                      apiVersion:
                        description: '`policy.open-cluster-management.io/v1` by default, or its `v1beta1` for a PolicySet or an OperatorPolicy.'
                        type: string
                      compliance:
                        description: The state to wait for. `Compliant` by default.
                        enum:
                        - Compliant
                        - NonCompliant
                        - Pending
                        type: string
                      kind:
                        description: '`Policy` by default.'
                        type: string
                      name:
                        description: Required.
                        type: string
                      namespace:
                        description: For a Policy, the generator's by default.
                        type: string
                    type: object
                  type: array
                description:
                  description: For the `description` annotation.
                  type: string
                disabled:
                  description: A disabled policy reaches no cluster.
                  type: boolean
                enforcementPlacement:
                  description: The clusters, among those that get it, on which it is enforced. Null clears the inherited one.
                  properties:
                    claimSelector:
                      description: Selects clusters by their ClusterClaims and ClusterProperties.
                      x-kubernetes-preserve-unknown-fields: true
                    clusterSelector:
                      description: 'Legacy: selects clusters by label, with a PlacementRule.'
                      x-kubernetes-preserve-unknown-fields: true
                    clusterSelectors:
                      description: 'Legacy: the same as `clusterSelector`.'
                      x-kubernetes-preserve-unknown-fields: true
                    clusterSets:
                      description: The cluster sets to choose from; by default all that are bound to the namespace.
                      items:
                        type: string
                      type: array
                    labelSelector:
                      description: Selects clusters by label.
                      x-kubernetes-preserve-unknown-fields: true
                    name:
                      description: The name of the generated placement.
                      type: string
                    numberOfClusters:
                      description: How many of the matching clusters to choose. Null clears the inherited number.
                      format: uint32
                      minimum: 0
                      type: integer
                    placementName:
                      description: A Placement that exists already.
                      type: string
                    placementPath:
                      description: A file whose first Placement is emitted and bound to.
                      type: string
                    placementRuleName:
                      description: 'Legacy: a PlacementRule that exists already.'
                      type: string
                    placementRulePath:
                      description: 'Legacy: a file whose first PlacementRule is emitted and bound to.'
                      type: string
                    tolerations:
                      description: The taints to tolerate; by default `unavailable` and `unreachable`.
                      items:
                        properties:
                          effect:
                            description: The taint's effect; by default any.
                            enum:
                            - NoSelect
                            - PreferNoSelect
                            - NoSelectIfNew
                            type: string
                          key:
                            description: The taint's key. Without one, `operator` must be `Exists`, and every taint is tolerated.
                            type: string
                          operator:
                            description: '`Equal` by default.'
                            enum:
                            - Equal
                            - Exists
                            type: string
                          tolerationSeconds:
                            description: For how long after it was added the taint is tolerated.
                            format: int64
                            type: integer
                          value:
                            description: The taint's value, for `Equal`.
                            type: string
                        type: object
                      type: array
                  type: object
                evaluationInterval:
                  description: 'How often to evaluate: a duration such as `30m`, `watch` or `never`.'
                  properties:
                    compliant:
                      description: While compliant. An empty string clears the inherited value.
                      type: string
                    noncompliant:
                      description: While not compliant. An empty string clears the inherited value.
                      type: string
                  type: object
                extraDependencies:
                  description: What each template waits for. Null clears the inherited list.
                  items:
                    properties:
                      apiVersion:
                        description: '`policy.open-cluster-management.io/v1` by default, or its `v1beta1` for a PolicySet or an OperatorPolicy.'
                        type: string
                      compliance:
                        description: The state to wait for. `Compliant` by default.
                        enum:
                        - Compliant
                        - NonCompliant
                        - Pending
                        type: string
                      kind:
                        description: '`Policy` by default.'
                        type: string
                      name:
                        description: Required.
                        type: string
                      namespace:
                        description: For a Policy, the generator's by default.
                        type: string
                    type: object
                  type: array
                gatekeeperEnforcementAction:
                  description: Overrides `spec.enforcementAction` of Gatekeeper constraints.
                  enum:
                  - deny
                  - warn
                  - dryrun
                  - scoped
                  type: string
                generatePlacementWhenInSet:
                  description: Whether a policy in a set is also placed by itself.
                  type: boolean
                generatePolicyPlacement:
                  description: Whether a policy in no set is placed. True by default.
                  type: boolean
                hubTemplateOptions:
                  description: How hub templates are resolved.
                  properties:
                    serviceAccountName:
                      description: The service account, in the policy's namespace, whose permissions hub templates use.
                      type: string
                  type: object
                ignorePending:
                  description: Counts a template that is waiting as compliant.
                  type: boolean
                informGatekeeperPolicies:
                  description: Wraps Gatekeeper objects and adds templates that report violations. True by default.
                  type: boolean
                informKyvernoPolicies:
                  description: Adds a template that reports each Kyverno policy's violations. True by default.
                  type: boolean
                manifests:
                  description: What the policy wraps; at least one.
                  items:
                    properties:
                      complianceType:
                        description: How an object is compared with the cluster's. `musthave` by default.
                        enum:
                        - musthave
                        - Musthave
                        - MustHave
                        - mustonlyhave
                        - Mustonlyhave
                        - MustOnlyHave
                        - mustnothave
                        - Mustnothave
                        - MustNotHave
                        type: string
                      customMessage:
                        description: Templates for the status message.
                        properties:
                          compliant:
                            description: While compliant. An empty string clears the inherited value.
                            type: string
                          noncompliant:
                            description: While not compliant. An empty string clears the inherited value.
                            type: string
                        type: object
                      evaluationInterval:
                        description: 'How often to evaluate: a duration such as `30m`, `watch` or `never`.'
                        properties:
                          compliant:
                            description: While compliant. An empty string clears the inherited value.
                            type: string
                          noncompliant:
                            description: While not compliant. An empty string clears the inherited value.
                            type: string
                        type: object
                      extraDependencies:
                        description: What each template waits for. Null clears the inherited list.
                        items:
                          properties:
                            apiVersion:
                              description: '`policy.open-cluster-management.io/v1` by default, or its `v1beta1` for a PolicySet or an OperatorPolicy.'
                              type: string
                            compliance:
                              description: The state to wait for. `Compliant` by default.
                              enum:
                              - Compliant
                              - NonCompliant
                              - Pending
                              type: string
                            kind:
                              description: '`Policy` by default.'
                              type: string
                            name:
                              description: Required.
                              type: string
                            namespace:
                              description: For a Policy, the generator's by default.
                              type: string
                          type: object
                        type: array
                      gatekeeperEnforcementAction:
                        description: Overrides `spec.enforcementAction` of Gatekeeper constraints.
                        enum:
                        - deny
                        - warn
                        - dryrun
                        - scoped
                        type: string
                      ignorePending:
                        description: Counts a template that is waiting as compliant.
                        type: boolean
                      metadataComplianceType:
                        description: The same, for labels and annotations only.
                        enum:
                        - musthave
                        - Musthave
                        - MustHave
                        - mustonlyhave
                        - Mustonlyhave
                        - MustOnlyHave
                        type: string
                      name:
                        description: The name of the ConfigurationPolicy; by default the policy's.
                        type: string
                      namespaceSelector:
                        description: The namespaces to look in, for objects that name none.
                        properties:
                          exclude:
                            description: Names or patterns to leave out.
                            items:
                              type: string
                            type: array
                          include:
                            description: Names or patterns to include.
                            items:
                              type: string
                            type: array
                          matchExpressions:
                            description: Requirements on a namespace's labels.
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                          matchLabels:
                            additionalProperties:
                              type: string
                            description: Labels that a namespace must have.
                            type: object
                          terminatingInclusion:
                            description: Whether a namespace that is being deleted counts.
                            enum:
                            - IfMatch
                            - Never
                            - Default
                            type: string
                        type: object
                      objectSelector:
                        description: Which objects a manifest without a name stands for.
                        x-kubernetes-preserve-unknown-fields: true
                      openapi:
                        description: Merge keys for the patches of custom kinds.
                        properties:
                          path:
                            description: An OpenAPI document or a CustomResourceDefinition.
                            type: string
                        type: object
                      patches:
                        description: 'Strategic merge patches, JSON patch operations or `{path: FILE}`, applied in order.'
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      path:
                        description: A file, a directory of YAML files or a kustomization, relative to the base directory. Required.
                        type: string
                      pruneObjectBehavior:
                        description: Whether objects are deleted when the policy leaves a cluster.
                        enum:
                        - None
                        - DeleteIfCreated
                        - DeleteAll
                        type: string
                      recordDiff:
                        description: Where differences are recorded.
                        enum:
                        - Log
                        - InStatus
                        - None
                        type: string
                      recreateOption:
                        description: Whether an object is deleted and made again in order to update it.
                        enum:
                        - None
                        - IfRequired
                        - Always
                        type: string
                      remediationAction:
                        description: Whether to report differences or correct them. `inform` by default.
                        enum:
                        - inform
                        - Inform
                        - enforce
                        - Enforce
                        - informonly
                        - informOnly
                        - InformOnly
                        type: string
                      severity:
                        description: How serious a violation is. `low` by default.
                        enum:
                        - low
                        - Low
                        - medium
                        - Medium
                        - high
                        - High
                        - critical
                        - Critical
                        type: string
                    type: object
                  type: array
                metadataComplianceType:
                  description: The same, for labels and annotations only.
                  enum:
                  - musthave
                  - Musthave
                  - MustHave
                  - mustonlyhave
                  - Mustonlyhave
                  - MustOnlyHave
                  type: string
                name:
                  description: Required and unique. With the namespace and a dot, at most 63 bytes.
                  type: string
                namespaceSelector:
                  description: The namespaces to look in, for objects that name none.
                  properties:
                    exclude:
                      description: Names or patterns to leave out.
                      items:
                        type: string
                      type: array
                    include:
                      description: Names or patterns to include.
                      items:
                        type: string
                      type: array
                    matchExpressions:
                      description: Requirements on a namespace's labels.
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type: array
                    matchLabels:
                      additionalProperties:
                        type: string
                      description: Labels that a namespace must have.
                      type: object
                    terminatingInclusion:
                      description: Whether a namespace that is being deleted counts.
                      enum:
                      - IfMatch
                      - Never
                      - Default
                      type: string
                  type: object
                objectSelector:
                  description: Which objects a manifest without a name stands for.
                  x-kubernetes-preserve-unknown-fields: true
                orderManifests:
                  description: Makes each template wait until the one before it is compliant.
                  type: boolean
                placement:
                  description: Which clusters get it. With no selector, every cluster does.
                  properties:
                    claimSelector:
                      description: Selects clusters by their ClusterClaims and ClusterProperties.
                      x-kubernetes-preserve-unknown-fields: true
                    clusterSelector:
                      description: 'Legacy: selects clusters by label, with a PlacementRule.'
                      x-kubernetes-preserve-unknown-fields: true
                    clusterSelectors:
                      description: 'Legacy: the same as `clusterSelector`.'
                      x-kubernetes-preserve-unknown-fields: true
                    clusterSets:
                      description: The cluster sets to choose from; by default all that are bound to the namespace.
                      items:
                        type: string
                      type: array
                    labelSelector:
                      description: Selects clusters by label.
                      x-kubernetes-preserve-unknown-fields: true
                    name:
                      description: The name of the generated placement.
                      type: string
                    numberOfClusters:
                      description: How many of the matching clusters to choose. Null clears the inherited number.
                      format: uint32
                      minimum: 0
                      type: integer
                    placementName:
                      description: A Placement that exists already.
                      type: string
                    placementPath:
                      description: A file whose first Placement is emitted and bound to.
                      type: string
                    placementRuleName:
                      description: 'Legacy: a PlacementRule that exists already.'
                      type: string
                    placementRulePath:
                      description: 'Legacy: a file whose first PlacementRule is emitted and bound to.'
                      type: string
                    tolerations:
                      description: The taints to tolerate; by default `unavailable` and `unreachable`.
                      items:
                        properties:
                          effect:
                            description: The taint's effect; by default any.
                            enum:
                            - NoSelect
                            - PreferNoSelect
                            - NoSelectIfNew
                            type: string
                          key:
                            description: The taint's key. Without one, `operator` must be `Exists`, and every taint is tolerated.
                            type: string
                          operator:
                            description: '`Equal` by default.'
                            enum:
                            - Equal
                            - Exists
                            type: string
                          tolerationSeconds:
                            description: For how long after it was added the taint is tolerated.
                            format: int64
                            type: integer
                          value:
                            description: The taint's value, for `Equal`.
                            type: string
                        type: object
                      type: array
                  type: object
                policyAnnotations:
                  additionalProperties:
                    type: string
                  description: Annotations of the Policy. They replace the inherited ones.
                  type: object
                policyLabels:
                  additionalProperties:
                    type: string
                  description: Labels of the Policy. They replace the inherited ones.
                  type: object
                policySets:
                  description: The policy sets that the policy belongs to.
                  items:
                    type: string
                  type: array
                pruneObjectBehavior:
                  description: Whether objects are deleted when the policy leaves a cluster.
                  enum:
                  - None
                  - DeleteIfCreated
                  - DeleteAll
                  type: string
                recordDiff:
                  description: Where differences are recorded.
                  enum:
                  - Log
                  - InStatus
                  - None
                  type: string
                recreateOption:
                  description: Whether an object is deleted and made again in order to update it.
                  enum:
                  - None
                  - IfRequired
                  - Always
                  type: string
                remediationAction:
                  description: Whether to report differences or correct them. `inform` by default.
                  enum:
                  - inform
                  - Inform
                  - enforce
                  - Enforce
                  - informonly
                  - informOnly
                  - InformOnly
                  type: string
                severity:
                  description: How serious a violation is. `low` by default.
                  enum:
                  - low
                  - Low
                  - medium
                  - Medium
                  - high
                  - High
                  - critical
                  - Critical
                  type: string
                standards:
                  description: For the `standards` annotation.
                  items:
                    type: string
                  type: array
              type: object
            type: array
          policyDefaults:
            description: What every policy inherits.
            properties:
              categories:
                description: For the `categories` annotation.
                items:
                  type: string
                type: array
              complianceType:
                description: How an object is compared with the cluster's. `musthave` by default.
                enum:
                - musthave
                - Musthave
                - MustHave
                - mustonlyhave
                - Mustonlyhave
                - MustOnlyHave
                - mustnothave
                - Mustnothave
                - MustNotHave
                type: string
              configurationPolicyAnnotations:
                additionalProperties:
                  type: string
                description: Annotations of each generated ConfigurationPolicy.
                type: object
              consolidateManifests:
                description: Puts all objects into one ConfigurationPolicy. True by default, unless `orderManifests` is set.
                type: boolean
              controls:
                description: For the `controls` annotation.
                items:
                  type: string
                type: array
              copyPolicyMetadata:
                description: Whether the copies on clusters get the Policy's labels and annotations. True by default.
                type: boolean
              customMessage:
                description: Templates for the status message.
                properties:
                  compliant:
                    description: While compliant. An empty string clears the inherited value.
                    type: string
                  noncompliant:
                    description: While not compliant. An empty string clears the inherited value.
                    type: string
                type: object
              dependencies:
                description: What must have a given compliance before the policy applies. Null clears the inherited list.
                items:
                  properties:
                    apiVersion:
                      description: '`policy.open-cluster-management.io/v1` by default, or its `v1beta1` for a PolicySet or an OperatorPolicy.'
                      type: string
                    compliance:
                      description: The state to wait for. `Compliant` by default.
                      enum:
                      - Compliant
                      - NonCompliant
                      - Pending
                      type: string
                    kind:
                      description: '`Policy` by default.'
                      type: string
                    name:
                      description: Required.
                      type: string
                    namespace:
                      description: For a Policy, the generator's by default.
                      type: string
                  type: object
                type: array
              description:
                description: For the `description` annotation.
                type: string
              disabled:
                description: A disabled policy reaches no cluster.
                type: boolean
              enforcementPlacement:
                description: The clusters, among those that get it, on which it is enforced. Null clears the inherited one.
                properties:
                  claimSelector:
                    description: Selects clusters by their ClusterClaims and ClusterProperties.
                    x-kubernetes-preserve-unknown-fields: true
                  clusterSelector:
                    description: 'Legacy: selects clusters by label, with a PlacementRule.'
                    x-kubernetes-preserve-unknown-fields: true
                  clusterSelectors:
                    description: 'Legacy: the same as `clusterSelector`.'
                    x-kubernetes-preserve-unknown-fields: true
                  clusterSets:
                    description: The cluster sets to choose from; by default all that are bound to the namespace.
                    items:
                      type: string
                    type: array
                  labelSelector:
                    description: Selects clusters by label.
                    x-kubernetes-preserve-unknown-fields: true
                  name:
                    description: The name of the generated placement.
                    type: string
                  numberOfClusters:
                    description: How many of the matching clusters to choose. Null clears the inherited number.
                    format: uint32
                    minimum: 0
                    type: integer
                  placementName:
                    description: A Placement that exists already.
                    type: string
                  placementPath:
                    description: A file whose first Placement is emitted and bound to.
                    type: string
                  placementRuleName:
                    description: 'Legacy: a PlacementRule that exists already.'
                    type: string
                  placementRulePath:
                    description: 'Legacy: a file whose first PlacementRule is emitted and bound to.'
                    type: string
                  tolerations:
                    description: The taints to tolerate; by default `unavailable` and `unreachable`.
                    items:
                      properties:
                        effect:
                          description: The taint's effect; by default any.
                          enum:
                          - NoSelect
                          - PreferNoSelect
                          - NoSelectIfNew
                          type: string
                        key:
                          description: The taint's key. Without one, `operator` must be `Exists`, and every taint is tolerated.
                          type: string
                        operator:
                          description: '`Equal` by default.'
                          enum:
                          - Equal
                          - Exists
                          type: string
                        tolerationSeconds:
                          description: For how long after it was added the taint is tolerated.
                          format: int64
                          type: integer
                        value:
                          description: The taint's value, for `Equal`.
                          type: string
                      type: object
                    type: array
                type: object
              evaluationInterval:
                description: 'How often to evaluate: a duration such as `30m`, `watch` or `never`.'
                properties:
                  compliant:
                    description: While compliant. An empty string clears the inherited value.
                    type: string
                  noncompliant:
                    description: While not compliant. An empty string clears the inherited value.
                    type: string
                type: object
              extraDependencies:
                description: What each template waits for. Null clears the inherited list.
                items:
                  properties:
                    apiVersion:
                      description: '`policy.open-cluster-management.io/v1` by default, or its `v1beta1` for a PolicySet or an OperatorPolicy.'
                      type: string
                    compliance:
                      description: The state to wait for. `Compliant` by default.
                      enum:
                      - Compliant
                      - NonCompliant
                      - Pending
                      type: string
                    kind:
                      description: '`Policy` by default.'
                      type: string
                    name:
                      description: Required.
                      type: string
                    namespace:
                      description: For a Policy, the generator's by default.
                      type: string
                  type: object
                type: array
              gatekeeperEnforcementAction:
                description: Overrides `spec.enforcementAction` of Gatekeeper constraints.
                enum:
                - deny
                - warn
                - dryrun
                - scoped
                type: string
              generatePlacementWhenInSet:
                description: Whether a policy in a set is also placed by itself.
                type: boolean
              generatePolicyPlacement:
                description: Whether a policy in no set is placed. True by default.
                type: boolean
              hubTemplateOptions:
                description: How hub templates are resolved.
                properties:
                  serviceAccountName:
                    description: The service account, in the policy's namespace, whose permissions hub templates use.
                    type: string
                type: object
              ignorePending:
                description: Counts a template that is waiting as compliant.
                type: boolean
              informGatekeeperPolicies:
                description: Wraps Gatekeeper objects and adds templates that report violations. True by default.
                type: boolean
              informKyvernoPolicies:
                description: Adds a template that reports each Kyverno policy's violations. True by default.
                type: boolean
              metadataComplianceType:
                description: The same, for labels and annotations only.
                enum:
                - musthave
                - Musthave
                - MustHave
                - mustonlyhave
                - Mustonlyhave
                - MustOnlyHave
                type: string
              namespace:
                description: The hub namespace of everything generated. Required.
                type: string
              namespaceSelector:
                description: The namespaces to look in, for objects that name none.
                properties:
                  exclude:
                    description: Names or patterns to leave out.
                    items:
                      type: string
                    type: array
                  include:
                    description: Names or patterns to include.
                    items:
                      type: string
                    type: array
                  matchExpressions:
                    description: Requirements on a namespace's labels.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: Labels that a namespace must have.
                    type: object
                  terminatingInclusion:
                    description: Whether a namespace that is being deleted counts.
                    enum:
                    - IfMatch
                    - Never
                    - Default
                    type: string
                type: object
              objectSelector:
                description: Which objects a manifest without a name stands for.
                x-kubernetes-preserve-unknown-fields: true
              orderManifests:
                description: Makes each template wait until the one before it is compliant.
                type: boolean
              orderPolicies:
                description: Makes each policy wait until the one before it is compliant.
                type: boolean
              placement:
                description: Which clusters get it. With no selector, every cluster does.
                properties:
                  claimSelector:
                    description: Selects clusters by their ClusterClaims and ClusterProperties.
                    x-kubernetes-preserve-unknown-fields: true
                  clusterSelector:
                    description: 'Legacy: selects clusters by label, with a PlacementRule.'
                    x-kubernetes-preserve-unknown-fields: true
                  clusterSelectors:
                    description: 'Legacy: the same as `clusterSelector`.'
                    x-kubernetes-preserve-unknown-fields: true
                  clusterSets:
                    description: The cluster sets to choose from; by default all that are bound to the namespace.
                    items:
                      type: string
                    type: array
                  labelSelector:
                    description: Selects clusters by label.
                    x-kubernetes-preserve-unknown-fields: true
                  name:
                    description: The name of the generated placement.
                    type: string
                  numberOfClusters:
                    description: How many of the matching clusters to choose. Null clears the inherited number.
                    format: uint32
                    minimum: 0
                    type: integer
                  placementName:
                    description: A Placement that exists already.
                    type: string
                  placementPath:
                    description: A file whose first Placement is emitted and bound to.
                    type: string
                  placementRuleName:
                    description: 'Legacy: a PlacementRule that exists already.'
                    type: string
                  placementRulePath:
                    description: 'Legacy: a file whose first PlacementRule is emitted and bound to.'
                    type: string
                  tolerations:
                    description: The taints to tolerate; by default `unavailable` and `unreachable`.
                    items:
                      properties:
                        effect:
                          description: The taint's effect; by default any.
                          enum:
                          - NoSelect
                          - PreferNoSelect
                          - NoSelectIfNew
                          type: string
                        key:
                          description: The taint's key. Without one, `operator` must be `Exists`, and every taint is tolerated.
                          type: string
                        operator:
                          description: '`Equal` by default.'
                          enum:
                          - Equal
                          - Exists
                          type: string
                        tolerationSeconds:
                          description: For how long after it was added the taint is tolerated.
                          format: int64
                          type: integer
                        value:
                          description: The taint's value, for `Equal`.
                          type: string
                      type: object
                    type: array
                type: object
              policyAnnotations:
                additionalProperties:
                  type: string
                description: Annotations of the Policy. They replace the inherited ones.
                type: object
              policyLabels:
                additionalProperties:
                  type: string
                description: Labels of the Policy. They replace the inherited ones.
                type: object
              policySets:
                description: The policy sets that the policy belongs to.
                items:
                  type: string
                type: array
              pruneObjectBehavior:
                description: Whether objects are deleted when the policy leaves a cluster.
                enum:
                - None
                - DeleteIfCreated
                - DeleteAll
                type: string
              recordDiff:
                description: Where differences are recorded.
                enum:
                - Log
                - InStatus
                - None
                type: string
              recreateOption:
                description: Whether an object is deleted and made again in order to update it.
                enum:
                - None
                - IfRequired
                - Always
                type: string
              remediationAction:
                description: Whether to report differences or correct them. `inform` by default.
                enum:
                - inform
                - Inform
                - enforce
                - Enforce
                - informonly
                - informOnly
                - InformOnly
                type: string
              severity:
                description: How serious a violation is. `low` by default.
                enum:
                - low
                - Low
                - medium
                - Medium
                - high
                - High
                - critical
                - Critical
                type: string
              standards:
                description: For the `standards` annotation.
                items:
                  type: string
                type: array
            type: object
          policySetDefaults:
            description: What every policy set inherits.
            properties:
              enforcementPlacement:
                description: The clusters, among those that get it, on which it is enforced. Null clears the inherited one.
                properties:
                  claimSelector:
                    description: Selects clusters by their ClusterClaims and ClusterProperties.
                    x-kubernetes-preserve-unknown-fields: true
                  clusterSelector:
                    description: 'Legacy: selects clusters by label, with a PlacementRule.'
                    x-kubernetes-preserve-unknown-fields: true
                  clusterSelectors:
                    description: 'Legacy: the same as `clusterSelector`.'
                    x-kubernetes-preserve-unknown-fields: true
                  clusterSets:
                    description: The cluster sets to choose from; by default all that are bound to the namespace.
                    items:
                      type: string
                    type: array
                  labelSelector:
                    description: Selects clusters by label.
                    x-kubernetes-preserve-unknown-fields: true
                  name:
                    description: The name of the generated placement.
                    type: string
                  numberOfClusters:
                    description: How many of the matching clusters to choose. Null clears the inherited number.
                    format: uint32
                    minimum: 0
                    type: integer
                  placementName:
                    description: A Placement that exists already.
                    type: string
                  placementPath:
                    description: A file whose first Placement is emitted and bound to.
                    type: string
                  placementRuleName:
                    description: 'Legacy: a PlacementRule that exists already.'
                    type: string
                  placementRulePath:
                    description: 'Legacy: a file whose first PlacementRule is emitted and bound to.'
                    type: string
                  tolerations:
                    description: The taints to tolerate; by default `unavailable` and `unreachable`.
                    items:
                      properties:
                        effect:
                          description: The taint's effect; by default any.
                          enum:
                          - NoSelect
                          - PreferNoSelect
                          - NoSelectIfNew
                          type: string
                        key:
                          description: The taint's key. Without one, `operator` must be `Exists`, and every taint is tolerated.
                          type: string
                        operator:
                          description: '`Equal` by default.'
                          enum:
                          - Equal
                          - Exists
                          type: string
                        tolerationSeconds:
                          description: For how long after it was added the taint is tolerated.
                          format: int64
                          type: integer
                        value:
                          description: The taint's value, for `Equal`.
                          type: string
                      type: object
                    type: array
                type: object
              generatePolicySetPlacement:
                description: Whether the set is placed. True by default.
                type: boolean
              placement:
                description: Which clusters get it. With no selector, every cluster does.
                properties:
                  claimSelector:
                    description: Selects clusters by their ClusterClaims and ClusterProperties.
                    x-kubernetes-preserve-unknown-fields: true
                  clusterSelector:
                    description: 'Legacy: selects clusters by label, with a PlacementRule.'
                    x-kubernetes-preserve-unknown-fields: true
                  clusterSelectors:
                    description: 'Legacy: the same as `clusterSelector`.'
                    x-kubernetes-preserve-unknown-fields: true
                  clusterSets:
                    description: The cluster sets to choose from; by default all that are bound to the namespace.
                    items:
                      type: string
                    type: array
                  labelSelector:
                    description: Selects clusters by label.
                    x-kubernetes-preserve-unknown-fields: true
                  name:
                    description: The name of the generated placement.
                    type: string
                  numberOfClusters:
                    description: How many of the matching clusters to choose. Null clears the inherited number.
                    format: uint32
                    minimum: 0
                    type: integer
                  placementName:
                    description: A Placement that exists already.
                    type: string
                  placementPath:
                    description: A file whose first Placement is emitted and bound to.
                    type: string
                  placementRuleName:
                    description: 'Legacy: a PlacementRule that exists already.'
                    type: string
                  placementRulePath:
                    description: 'Legacy: a file whose first PlacementRule is emitted and bound to.'
                    type: string
                  tolerations:
                    description: The taints to tolerate; by default `unavailable` and `unreachable`.
                    items:
                      properties:
                        effect:
                          description: The taint's effect; by default any.
                          enum:
                          - NoSelect
                          - PreferNoSelect
                          - NoSelectIfNew
                          type: string
                        key:
                          description: The taint's key. Without one, `operator` must be `Exists`, and every taint is tolerated.
                          type: string
                        operator:
                          description: '`Equal` by default.'
                          enum:
                          - Equal
                          - Exists
                          type: string
                        tolerationSeconds:
                          description: For how long after it was added the taint is tolerated.
                          format: int64
                          type: integer
                        value:
                          description: The taint's value, for `Equal`.
                          type: string
                      type: object
                    type: array
                type: object
            type: object
          policySets:
            description: Groups of policies that are placed together.
            items:
              properties:
                description:
                  description: What the set is for.
                  type: string
                enforcementPlacement:
                  description: The clusters, among those that get it, on which it is enforced. Null clears the inherited one.
                  properties:
                    claimSelector:
                      description: Selects clusters by their ClusterClaims and ClusterProperties.
                      x-kubernetes-preserve-unknown-fields: true
                    clusterSelector:
                      description: 'Legacy: selects clusters by label, with a PlacementRule.'
                      x-kubernetes-preserve-unknown-fields: true
                    clusterSelectors:
                      description: 'Legacy: the same as `clusterSelector`.'
                      x-kubernetes-preserve-unknown-fields: true
                    clusterSets:
                      description: The cluster sets to choose from; by default all that are bound to the namespace.
                      items:
                        type: string
                      type: array
                    labelSelector:
                      description: Selects clusters by label.
                      x-kubernetes-preserve-unknown-fields: true
                    name:
                      description: The name of the generated placement.
                      type: string
                    numberOfClusters:
                      description: How many of the matching clusters to choose. Null clears the inherited number.
                      format: uint32
                      minimum: 0
                      type: integer
                    placementName:
                      description: A Placement that exists already.
                      type: string
                    placementPath:
                      description: A file whose first Placement is emitted and bound to.
                      type: string
                    placementRuleName:
                      description: 'Legacy: a PlacementRule that exists already.'
                      type: string
                    placementRulePath:
                      description: 'Legacy: a file whose first PlacementRule is emitted and bound to.'
                      type: string
                    tolerations:
                      description: The taints to tolerate; by default `unavailable` and `unreachable`.
                      items:
                        properties:
                          effect:
                            description: The taint's effect; by default any.
                            enum:
                            - NoSelect
                            - PreferNoSelect
                            - NoSelectIfNew
                            type: string
                          key:
                            description: The taint's key. Without one, `operator` must be `Exists`, and every taint is tolerated.
                            type: string
                          operator:
                            description: '`Equal` by default.'
                            enum:
                            - Equal
                            - Exists
                            type: string
                          tolerationSeconds:
                            description: For how long after it was added the taint is tolerated.
                            format: int64
                            type: integer
                          value:
                            description: The taint's value, for `Equal`.
                            type: string
                        type: object
                      type: array
                  type: object
                generatePolicySetPlacement:
                  description: Whether the set is placed. True by default.
                  type: boolean
                name:
                  description: Required and unique.
                  type: string
                placement:
                  description: Which clusters get it. With no selector, every cluster does.
                  properties:
                    claimSelector:
                      description: Selects clusters by their ClusterClaims and ClusterProperties.
                      x-kubernetes-preserve-unknown-fields: true
                    clusterSelector:
                      description: 'Legacy: selects clusters by label, with a PlacementRule.'
                      x-kubernetes-preserve-unknown-fields: true
                    clusterSelectors:
                      description: 'Legacy: the same as `clusterSelector`.'
                      x-kubernetes-preserve-unknown-fields: true
                    clusterSets:
                      description: The cluster sets to choose from; by default all that are bound to the namespace.
                      items:
                        type: string
                      type: array
                    labelSelector:
                      description: Selects clusters by label.
                      x-kubernetes-preserve-unknown-fields: true
                    name:
                      description: The name of the generated placement.
                      type: string
                    numberOfClusters:
                      description: How many of the matching clusters to choose. Null clears the inherited number.
                      format: uint32
                      minimum: 0
                      type: integer
                    placementName:
                      description: A Placement that exists already.
                      type: string
                    placementPath:
                      description: A file whose first Placement is emitted and bound to.
                      type: string
                    placementRuleName:
                      description: 'Legacy: a PlacementRule that exists already.'
                      type: string
                    placementRulePath:
                      description: 'Legacy: a file whose first PlacementRule is emitted and bound to.'
                      type: string
                    tolerations:
                      description: The taints to tolerate; by default `unavailable` and `unreachable`.
                      items:
                        properties:
                          effect:
                            description: The taint's effect; by default any.
                            enum:
                            - NoSelect
                            - PreferNoSelect
                            - NoSelectIfNew
                            type: string
                          key:
                            description: The taint's key. Without one, `operator` must be `Exists`, and every taint is tolerated.
                            type: string
                          operator:
                            description: '`Equal` by default.'
                            enum:
                            - Equal
                            - Exists
                            type: string
                          tolerationSeconds:
                            description: For how long after it was added the taint is tolerated.
                            format: int64
                            type: integer
                          value:
                            description: The taint's value, for `Equal`.
                            type: string
                        type: object
                      type: array
                  type: object
                policies:
                  description: Members, beside the policies that name this set. They need not be generated here.
                  items:
                    type: string
                  type: array
              type: object
            type: array
        title: PolicyGenerator
        type: object
    usage: docs/reference/kpt.md
