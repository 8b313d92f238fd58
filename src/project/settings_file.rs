//! The settings file as it is written. The doc comments go into its JSON Schema.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::diagnostic::Spanned;
use crate::yaml::{Node, Str, Text, present};

/// The settings of a repository. Apart from `sourceCrs`, they never change what is generated.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(deny_unknown_fields)]
pub(super) struct File {
    /// Paths in which no build is looked for, as patterns in the syntax of `.gitignore`.
    #[schemars(with = "Vec<String>")]
    pub exclude: Vec<Str>,
    /// Warnings that are not shown: each is a code, or a `code` with the `paths` that it holds for.
    #[schemars(with = "Vec<shape::Allowed>")]
    pub allow: Vec<Node>,
    /// Which builds go to one hub: for each hub's name, patterns in the syntax of `.gitignore`.
    #[schemars(with = "BTreeMap<String, Vec<String>>")]
    pub hubs: BTreeMap<Text, Vec<Str>>,
    /// The export of the hub, or a list of them, to use where `--inventory` is not given.
    #[schemars(with = "shape::Words")]
    pub inventory: Node,
    /// The exports of managed clusters by name, to use where `--spoke` is not given.
    #[schemars(with = "BTreeMap<String, String>")]
    pub spokes: BTreeMap<Text, Str>,
    /// The release of ACM on the hub and its clusters, such as "2.14". What needs a later one is an error.
    #[schemars(with = "String")]
    pub acm_version: Option<Str>,
    /// The directory that stands for the ZTP image's `source-crs`, for PolicyGenTemplates.
    #[schemars(with = "String")]
    pub source_crs: Option<Str>,
    /// How the agent on the clusters reports claims, if not by its defaults.
    pub agent: AgentSettings,
    /// With false, `policy-generator test` keeps no golden files of builds, and checks only `expect`.
    #[schemars(with = "bool")]
    pub golden: Option<bool>,
    /// What `policy-generator test` checks of some policies.
    #[schemars(with = "Vec<Expectation>")]
    pub expect: Vec<Spanned<Expectation>>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(deny_unknown_fields)]
pub struct AgentSettings {
    /// Which kinds the agent reports.
    pub feature_gates: FeatureGates,
    /// Its limit on claims that are not reserved; 20 by default.
    #[schemars(with = "u32")]
    pub max_custom_cluster_claims: Option<usize>,
    /// The endings of the claims that it always reports.
    pub reserved_cluster_claim_suffixes: Vec<String>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
#[schemars(deny_unknown_fields)]
pub struct FeatureGates {
    /// Whether it reports ClusterClaims; true by default.
    #[schemars(with = "bool")]
    pub cluster_claim: Option<bool>,
    /// Whether it reports ClusterProperties; false by default.
    #[schemars(with = "bool")]
    pub cluster_property: Option<bool>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub(super) struct Allowance {
    /// The code of a warning.
    #[schemars(with = "String")]
    pub code: Option<Str>,
    /// Patterns in the syntax of `.gitignore`. Without any, the warning is allowed everywhere.
    #[schemars(with = "Vec<String>")]
    pub paths: Vec<Str>,
}

/// What must hold of one policy. Clusters are a list of names, or a label selector as one string.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(deny_unknown_fields)]
pub(super) struct Expectation {
    /// The policy, as NAME or NAMESPACE/NAME. With `*`, it is a pattern for several.
    #[schemars(with = "String")]
    pub policy: Option<Str>,
    /// The directory or file of the build to look in, where several have such a policy.
    #[schemars(with = "String")]
    pub build: Option<Str>,
    /// The clusters that must get it, by name or by a label selector. Others may get it too.
    #[schemars(with = "shape::Words")]
    #[serde(deserialize_with = "present")]
    pub reaches: Option<Node>,
    /// The clusters that must not get it, by name or by a label selector.
    #[schemars(with = "shape::Words")]
    #[serde(deserialize_with = "present")]
    pub never_reaches: Option<Node>,
    /// The only clusters on which it may be enforced. With an empty list, it must only inform.
    #[schemars(with = "shape::Words")]
    #[serde(deserialize_with = "present")]
    pub enforced_only_on: Option<Node>,
    /// The clusters on whose exports it must be Compliant. Each needs an entry in `spokes`.
    #[schemars(with = "shape::Words")]
    #[serde(deserialize_with = "present")]
    pub complies_on: Option<Node>,
    /// The clusters on whose exports it must be NonCompliant, with no template that fails.
    #[schemars(with = "shape::Words")]
    #[serde(deserialize_with = "present")]
    pub violated_on: Option<Node>,
    /// The clusters on which it must not be enforced.
    #[schemars(with = "shape::Words")]
    #[serde(deserialize_with = "present")]
    pub never_enforced_on: Option<Node>,
    /// The clusters for which `test` keeps the resolved policy as a golden file.
    #[schemars(with = "shape::Words")]
    #[serde(deserialize_with = "present")]
    pub golden_on: Option<Node>,
}

#[allow(dead_code, reason = "they only describe fields")]
mod shape {
    use schemars::JsonSchema;

    #[derive(JsonSchema)]
    #[serde(untagged)]
    pub enum Words {
        One(String),
        Several(Vec<String>),
    }

    #[derive(JsonSchema)]
    #[serde(untagged)]
    pub(super) enum Allowed {
        Code(String),
        InPaths(super::Allowance),
    }
}

pub fn settings_schema() -> serde_json::Value {
    let settings = schemars::generate::SchemaSettings::draft07();
    let generator = settings
        .with(|it| it.inline_subschemas = true)
        .into_generator();
    generator.into_root_schema_for::<File>().to_value()
}
