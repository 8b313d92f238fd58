//! The document as it was written: every field optional, with its position.
//!
//! The doc comments go into the JSON Schema. A long one is written as `#[doc]`, because a second
//! `///` line would put a line break there.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::shape;
use super::word::Word;
use crate::api::ocm::vocabulary::*;
use crate::diagnostic::Spanned;
use crate::yaml::{Node, Str, Text, present};

pub type Flag = Spanned<bool>;
pub type StringMap = Spanned<BTreeMap<Text, Str>>;

/// Declares a mapping of the document. `name: Type as "Shape"` is an optional field whose schema is
/// that of `Shape`.
macro_rules! section {
    ($(#[$meta:meta])* $name:ident {
        $($(#[$field_meta:meta])* $field:ident: $type:ty as $shape:literal,)*
    } $(groups { $($group:ident: $group_type:ty = $group_name:literal,)* })?) => {
        $(#[$meta])*
        #[derive(Default, Deserialize, JsonSchema)]
        #[serde(default, rename_all = "camelCase")]
        #[schemars(deny_unknown_fields)]
        pub struct $name {
            $($(#[$field_meta])* #[schemars(with = $shape)] pub $field: Option<$type>,)*
            $($(#[serde(rename = $group_name)] #[schemars(flatten)] pub $group: $group_type,)*)?
        }

        impl $name {
            /// Whether none of this section's own fields is written.
            #[allow(dead_code, reason = "only some sections are asked")]
            pub fn is_unset(&self) -> bool {
                true $(&& self.$field.is_none())*
            }
        }
    };
}

section! {
    /// Wraps Kubernetes manifests in Open Cluster Management policies and places them on clusters.
    PolicyGenerator {
        /// Always `policy.open-cluster-management.io/v1`.
        api_version: Str as "shape::Scalar",
        /// Always `PolicyGenerator`.
        kind: Str as "shape::Scalar",
        /// Any content. kustomize and kpt need a `name`.
        metadata: Node as "shape::AnyMapping",
        #[doc = "`Placement` makes `clusterSelector` and `clusterSelectors` give Placements, not \
                 PlacementRules."]
        placement_kind: Word<PlacementKindName> as "Word<PlacementKindName>",
        /// Names for bindings that have several subjects.
        placement_binding_defaults: BindingDefaults as "BindingDefaults",
        /// What every policy inherits.
        policy_defaults: Spanned<PolicyDefaults> as "PolicyDefaults",
        /// The policies to generate; at least one.
        policies: Vec<Spanned<Policy>> as "Vec<Policy>",
        /// What every policy set inherits.
        policy_set_defaults: SetOptions as "SetOptions",
        /// Groups of policies that are placed together.
        policy_sets: Vec<Spanned<PolicySet>> as "Vec<PolicySet>",
    }
}

section! {
    BindingDefaults {
        #[doc = "The name of a PlacementBinding with several subjects. Further ones get the \
                 suffix 2, 3, ..."]
        name: Str as "shape::Scalar",
        /// The same for the bindings of an `enforcementPlacement`.
        enforcement_name: Str as "shape::Scalar",
    }
}

section! {
    PolicyDefaults {
        /// The hub namespace of everything generated. Required.
        namespace: Str as "shape::Scalar",
        /// Makes each policy wait until the one before it is compliant.
        order_policies: Flag as "shape::Flag",
    } groups {
        policy: PolicyOptions = "$policy",
        placements: Placements = "$placements",
        template: TemplateOptions = "$template",
    }
}

section! {
    Policy {
        /// Required and unique. With the namespace and a dot, at most 63 bytes.
        name: Str as "shape::Scalar",
        /// What the policy wraps; at least one.
        manifests: Vec<Spanned<Manifest>> as "Vec<Manifest>",
    } groups {
        policy: PolicyOptions = "$policy",
        placements: Placements = "$placements",
        template: TemplateOptions = "$template",
    }
}

section! {
    Manifest {
        #[doc = "A file, a directory of YAML files or a kustomization, relative to the base \
                 directory. Required."]
        path: Str as "shape::Scalar",
        /// The name of the ConfigurationPolicy; by default the policy's.
        name: Str as "shape::Scalar",
        /// Strategic merge patches, JSON patch operations or `{path: FILE}`, applied in order.
        patches: Vec<Node> as "Vec<shape::AnyMapping>",
        /// Merge keys for the patches of custom kinds.
        openapi: Box<OpenApi> as "OpenApi",
    } groups {
        template: TemplateOptions = "$template",
    }
}

section! {
    OpenApi {
        /// An OpenAPI document or a CustomResourceDefinition.
        path: Str as "shape::Scalar",
    }
}

section! {
    PolicyOptions {
        /// For the `categories` annotation.
        categories: Vec<Text> as "Vec<shape::Scalar>",
        /// For the `controls` annotation.
        controls: Vec<Text> as "Vec<shape::Scalar>",
        /// For the `standards` annotation.
        standards: Vec<Text> as "Vec<shape::Scalar>",
        /// For the `description` annotation.
        description: Str as "shape::Scalar",
        /// Annotations of the Policy. They replace the inherited ones.
        policy_annotations: StringMap as "shape::StringMap",
        /// Labels of the Policy. They replace the inherited ones.
        policy_labels: StringMap as "shape::StringMap",
        /// Annotations of each generated ConfigurationPolicy.
        configuration_policy_annotations: StringMap as "shape::StringMap",
        /// A disabled policy reaches no cluster.
        disabled: Flag as "shape::Flag",
        /// Whether the copies on clusters get the Policy's labels and annotations. True by default.
        copy_policy_metadata: Flag as "shape::Flag",
        /// How hub templates are resolved.
        hub_template_options: HubTemplateOptions as "HubTemplateOptions",
        #[doc = "What must have a given compliance before the policy applies. Null clears the \
                 inherited list."]
        #[serde(deserialize_with = "present")]
        dependencies: Spanned<Vec<Spanned<Dependency>>> as "Vec<Dependency>",
        /// Makes each template wait until the one before it is compliant.
        order_manifests: Flag as "shape::Flag",
        #[doc = "Puts all objects into one ConfigurationPolicy. True by default, unless \
                 `orderManifests` is set."]
        consolidate_manifests: Flag as "shape::Flag",
        /// Wraps Gatekeeper objects and adds templates that report violations. True by default.
        inform_gatekeeper_policies: Flag as "shape::Flag",
        /// Adds a template that reports each Kyverno policy's violations. True by default.
        inform_kyverno_policies: Flag as "shape::Flag",
        /// The policy sets that the policy belongs to.
        policy_sets: Vec<Str> as "Vec<shape::Scalar>",
        /// Whether a policy in no set is placed. True by default.
        generate_policy_placement: Flag as "shape::Flag",
        /// Whether a policy in a set is also placed by itself.
        generate_placement_when_in_set: Flag as "shape::Flag",
    }
}

section! {
    HubTemplateOptions {
        /// The service account, in the policy's namespace, whose permissions hub templates use.
        service_account_name: Str as "shape::Scalar",
    }
}

section! {
    TemplateOptions {
        /// Whether to report differences or correct them. `inform` by default.
        remediation_action: Word<RemediationAction> as "Word<RemediationAction>",
        /// How serious a violation is. `low` by default.
        severity: Word<Severity> as "Word<Severity>",
        /// Whether objects are deleted when the policy leaves a cluster.
        prune_object_behavior: Word<PruneObjectBehavior> as "Word<PruneObjectBehavior>",
        /// How often to evaluate: a duration such as `30m`, `watch` or `never`.
        evaluation_interval: Box<ByCompliance> as "ByCompliance",
        /// Templates for the status message.
        custom_message: Box<ByCompliance> as "ByCompliance",
        /// The namespaces to look in, for objects that name none.
        namespace_selector: Box<Spanned<NamespaceSelector>> as "NamespaceSelector",
        /// What each template waits for. Null clears the inherited list.
        #[serde(deserialize_with = "present")]
        extra_dependencies: Spanned<Vec<Spanned<Dependency>>> as "Vec<Dependency>",
        /// Counts a template that is waiting as compliant.
        ignore_pending: Flag as "shape::Flag",
        /// How an object is compared with the cluster's. `musthave` by default.
        compliance_type: Word<ComplianceType> as "Word<ComplianceType>",
        /// The same, for labels and annotations only.
        metadata_compliance_type: Word<MetadataComplianceType> as "Word<MetadataComplianceType>",
        /// Where differences are recorded.
        record_diff: Word<RecordDiff> as "Word<RecordDiff>",
        /// Whether an object is deleted and made again in order to update it.
        recreate_option: Word<RecreateOption> as "Word<RecreateOption>",
        /// Which objects a manifest without a name stands for.
        object_selector: Node as "shape::Selector",
        /// Overrides `spec.enforcementAction` of Gatekeeper constraints.
        gatekeeper_enforcement_action: Word<GatekeeperAction> as "Word<GatekeeperAction>",
    }
}

section! {
    ByCompliance {
        /// While compliant. An empty string clears the inherited value.
        compliant: Str as "shape::Scalar",
        /// While not compliant. An empty string clears the inherited value.
        noncompliant: Str as "shape::Scalar",
    }
}

section! {
    NamespaceSelector {
        /// Names or patterns to include.
        include: Vec<Str> as "Vec<shape::Scalar>",
        /// Names or patterns to leave out.
        exclude: Vec<Str> as "Vec<shape::Scalar>",
        /// Labels that a namespace must have.
        match_labels: Node as "shape::StringMap",
        /// Requirements on a namespace's labels.
        match_expressions: Node as "Vec<shape::AnyMapping>",
        /// Whether a namespace that is being deleted counts.
        terminating_inclusion: Word<TerminatingInclusion> as "Word<TerminatingInclusion>",
    }
}

section! {
    Dependency {
        /// Required.
        name: Str as "shape::Scalar",
        /// For a Policy, the generator's by default.
        namespace: Str as "shape::Scalar",
        /// `Policy` by default.
        kind: Str as "shape::Scalar",
        #[doc = "`policy.open-cluster-management.io/v1` by default, or its `v1beta1` for a \
                 PolicySet or an OperatorPolicy."]
        api_version: Str as "shape::Scalar",
        /// The state to wait for. `Compliant` by default.
        compliance: Word<Compliance> as "Word<Compliance>",
    }
}

section! {
    Placements {
        /// Which clusters get it. With no selector, every cluster does.
        placement: Box<Spanned<Placement>> as "Placement",
        #[doc = "The clusters, among those that get it, on which it is enforced. Null clears the \
                 inherited one."]
        #[serde(deserialize_with = "present")]
        enforcement_placement: Spanned<Option<Box<Placement>>> as "Placement",
    }
}

section! {
    Placement {
        /// The name of the generated placement.
        name: Str as "shape::Scalar",
        /// Selects clusters by label.
        label_selector: Node as "shape::Selector",
        /// A file whose first Placement is emitted and bound to.
        placement_path: Str as "shape::Scalar",
        /// A Placement that exists already.
        placement_name: Str as "shape::Scalar",
        /// Legacy: selects clusters by label, with a PlacementRule.
        cluster_selector: Node as "shape::Selector",
        /// Legacy: the same as `clusterSelector`.
        cluster_selectors: Node as "shape::Selector",
        /// Legacy: a file whose first PlacementRule is emitted and bound to.
        placement_rule_path: Str as "shape::Scalar",
        /// Legacy: a PlacementRule that exists already.
        placement_rule_name: Str as "shape::Scalar",
        /// Selects clusters by their ClusterClaims and ClusterProperties.
        claim_selector: Node as "shape::Selector",
        /// The cluster sets to choose from; by default all that are bound to the namespace.
        cluster_sets: Spanned<Vec<Str>> as "Vec<shape::Scalar>",
        /// The taints to tolerate; by default `unavailable` and `unreachable`.
        tolerations: Spanned<Vec<Spanned<Toleration>>> as "Vec<Toleration>",
        /// How many of the matching clusters to choose. Null clears the inherited number.
        #[serde(deserialize_with = "present")]
        number_of_clusters: Spanned<Option<i64>> as "u32",
    }
}

section! {
    Toleration {
        /// The taint's key. Without one, `operator` must be `Exists`, and every taint is tolerated.
        key: Str as "shape::Scalar",
        /// `Equal` by default.
        operator: Word<TolerationOperator> as "Word<TolerationOperator>",
        /// The taint's value, for `Equal`.
        value: Str as "shape::Scalar",
        /// The taint's effect; by default any.
        effect: Word<TaintEffect> as "Word<TaintEffect>",
        /// For how long after it was added the taint is tolerated.
        toleration_seconds: i64 as "i64",
    }
}

section! {
    SetOptions {
        /// Whether the set is placed. True by default.
        generate_policy_set_placement: Flag as "shape::Flag",
    } groups {
        placements: Placements = "$placements",
    }
}

section! {
    PolicySet {
        /// Required and unique.
        name: Str as "shape::Scalar",
        /// What the set is for.
        description: Str as "shape::Scalar",
        /// Members, beside the policies that name this set. They need not be generated here.
        policies: Vec<Str> as "Vec<shape::Scalar>",
    } groups {
        options: SetOptions = "$options",
    }
}

/// A text field, unless it is absent or empty.
pub fn given(field: &Option<Str>) -> Option<&Str> {
    field.as_ref().filter(|text| !text.is_empty())
}

pub fn flag(field: &Option<Flag>) -> Option<bool> {
    field.as_ref().map(|flag| flag.value)
}
