//! A quick look at a file, to tell whether it holds anything for the hub without parsing every file
//! of a repository.

use crate::api::kube::object::{expand_lists, is_object_list};
use crate::api::ocm::api::{CLUSTER_GROUP, POLICY_GROUP};
use crate::api::ocm::cluster::ManagedCluster;
use crate::api::ocm::cluster_set::ClusterSet;
use crate::api::ocm::policy::Policy;
use crate::diagnostic::{Diagnostic, closest};
use crate::files::{self, Files, Resolved};
use crate::fleet::snapshot::Coverage;
use crate::project::kpt::marks;
use crate::yaml::Node;

/// What a file holds.
#[derive(Default)]
pub(super) struct Survey {
    pub generators: Vec<Node>,
    /// Its Policies, sets, placements and bindings, and the applications that use placements too.
    pub hub_objects: Vec<Node>,
    /// Why it cannot be read, although its text says that it holds some of these.
    pub error: Option<Diagnostic>,
    /// Whether it has a Policy only within something else, such as an OpenShift Template.
    pub has_wrapped_policy: bool,
    /// Whether it describes a fleet for `--inventory`, and so is applied by nothing.
    pub is_inventory: bool,
    pub contents: Contents,
}

/// What else of interest some files hold.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Contents {
    /// A ConfigurationPolicy or the like that is in no Policy.
    pub has_templates: bool,
    /// A ManagedCluster or a ManagedClusterSet.
    pub has_clusters: bool,
    /// A ConfigMap or a Secret, going by the text alone.
    pub may_have_values: bool,
}

impl Contents {
    pub(super) fn add(&mut self, other: Self) {
        self.has_templates |= other.has_templates;
        self.has_clusters |= other.has_clusters;
        self.may_have_values |= other.may_have_values;
    }
}

impl Survey {
    pub fn is_empty(&self) -> bool {
        self.generators.is_empty() && self.hub_objects.is_empty() && self.error.is_none()
    }
}

const HUB_KINDS: [&str; 7] = [
    "Policy",
    "PolicySet",
    "PlacementBinding",
    "Placement",
    "PlacementRule",
    "ManagedClusterSetBinding",
    "Subscription",
];

fn is_hub_object(object: &Node) -> bool {
    let kind = object.object_kind();
    // One with a slip in its kind would otherwise ship nothing, and nobody would be told.
    let is_slip = || closest(kind, ["PolicyGenerator"]).is_some();
    (object.group().ends_with(".open-cluster-management.io") && HUB_KINDS.contains(&kind))
        || (object.group() == POLICY_GROUP && is_slip() && !object.is_generator())
}

pub(super) fn survey(files: &Files, file: &Resolved) -> Survey {
    let mut text = files::text_to_search(file);
    text.make_ascii_lowercase();
    let mut survey = survey_objects(files, file, &text);
    survey.contents.may_have_values = text.contains("configmap") || text.contains("secret");
    survey
}

/// `text` is that of the file, in lower case.
fn survey_objects(files: &Files, file: &Resolved, text: &str) -> Survey {
    if !text.contains("open-cluster-management.io") && !text.contains("policygen") {
        return Survey::default();
    }
    let objects = match files.export(file) {
        Ok(documents) => expand_lists(&documents, is_object_list),
        Err(error) if declares_hub_kind(text) => {
            return Survey {
                error: Some(error),
                ..Survey::default()
            };
        }
        Err(_) => return Survey::default(),
    };
    // An export is a record of a server, and kpt's output a record of its generator. Neither is a
    // source.
    let is_live_cluster = |object: &Node| {
        object.is_a(CLUSTER_GROUP, "ManagedCluster") && !object["metadata"]["uid"].is_null()
    };
    if objects.iter().any(is_live_cluster) || objects.iter().any(Coverage::is_document) {
        return Survey {
            is_inventory: true,
            ..Survey::default()
        };
    }
    let clusters = Vec::from_iter(objects.iter().filter_map(ManagedCluster::of));
    let has_sets = objects.iter().any(|it| ClusterSet::of(it).is_some());
    let has_status = clusters.iter().any(|it| !it.0["status"].is_empty());
    let is_source = |object: &&Node| is_hub_object(object) && marks::owner(object).is_none();
    let is_policy = |node: &Node| Policy::of(node).is_some() && node["spec"].is_map();
    let wraps_policy = |it: &Node| {
        !it.group().ends_with("open-cluster-management.io")
            && !it.is_gen_template()
            && it.any(&is_policy)
    };
    Survey {
        has_wrapped_policy: objects.iter().any(wraps_policy),
        generators: objects
            .iter()
            .filter(|object| object.makes_policies())
            .cloned()
            .collect(),
        hub_objects: objects.iter().filter(is_source).cloned().collect(),
        is_inventory: clusters.len() > 1 || has_status || (has_sets && !clusters.is_empty()),
        contents: Contents {
            has_templates: objects.iter().any(|it| Policy::around(it).is_some()),
            has_clusters: has_sets || !clusters.is_empty(),
            may_have_values: false,
        },
        ..Survey::default()
    }
}

/// Whether lower-case text that does not parse has the top-level `kind:` line of an object that
/// decides which policies go where.
fn declares_hub_kind(text: &str) -> bool {
    kinds(text).any(|kind| match kind {
        "policygenerator" | "policygentemplate" | "placementrule" | "placementbinding" => true,
        "policy" | "policyset" => text.contains(&format!("{POLICY_GROUP}/v1")),
        "placement" | "managedcluster" | "managedclusterset" | "managedclustersetbinding" => {
            text.contains(&format!("{CLUSTER_GROUP}/v1"))
        }
        _ => false,
    })
}

/// The values of the top-level `kind:` lines of some text.
fn kinds(text: &str) -> impl Iterator<Item = &str> {
    let values = text
        .lines()
        .filter_map(|line| line.strip_prefix("kind:")?.split_whitespace().next());
    values.map(|value| value.trim_matches(['"', '\'']))
}
