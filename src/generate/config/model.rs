//! The document after inheritance and checking. Values keep the position at which they were
//! written.

use std::sync::Arc;

use crate::api::kube::selector::Selector;
use crate::api::ocm::action::Action;
use crate::api::ocm::api::{POLICY_V1, PlacementKind};
use crate::diagnostic::{Span, Spanned};
use crate::map;
use crate::yaml::{Node, Str, Text};

#[derive(Debug)]
pub struct Generator {
    pub namespace: Str,
    pub placement_kind: PlacementKind,
    /// `placementBindingDefaults.name` and `.enforcementName`.
    pub binding_name: Option<Str>,
    pub enforcement_binding_name: Option<Str>,
    pub policies: Vec<Policy>,
    pub sets: Vec<PolicySetConfig>,
}

impl Generator {
    /// The kind, name and destination of each policy, then of each set.
    pub fn subjects(&self) -> impl Iterator<Item = (&'static str, &Str, &Destination)> {
        let (policies, sets) = (self.policies.iter(), self.sets.iter());
        let policies = policies.map(|it| ("Policy", &it.name, &it.destination));
        policies.chain(sets.map(|it| ("PolicySet", &it.name, &it.destination)))
    }

    pub fn manifests(&self) -> impl Iterator<Item = &Manifest> {
        self.policies.iter().flat_map(|policy| &policy.manifests)
    }
}

#[derive(Debug)]
pub struct Policy {
    pub name: Str,
    pub options: Arc<PolicyOptions>,
    pub template: Arc<TemplateOptions>,
    /// With `orderPolicies`, the policy before it.
    pub dependencies: Arc<[DependencyConfig]>,
    pub manifests: Vec<Manifest>,
    pub destination: Destination,
}

#[derive(Debug)]
pub struct Manifest {
    pub path: Str,
    pub name: Option<Str>,
    pub patches: Vec<Node>,
    pub schema_path: Option<Str>,
    pub template: Arc<TemplateOptions>,
}

#[derive(Clone, Debug)]
pub struct PolicyOptions {
    /// The three lists, each joined by commas.
    pub categories: Text,
    pub controls: Text,
    pub standards: Text,
    pub description: Option<Str>,
    pub annotations: Node,
    pub labels: Node,
    pub configuration_policy_annotations: Node,
    pub disabled: bool,
    pub copy_metadata: bool,
    pub hub_service_account: Option<Str>,
    pub dependencies: Arc<[DependencyConfig]>,
    pub order_manifests: Spanned<bool>,
    pub consolidate_manifests: bool,
    pub inform_gatekeeper: bool,
    pub inform_kyverno: bool,
    pub sets: Arc<[Str]>,
    pub is_placed_alone: bool,
    pub is_placed_in_set: bool,
}

#[derive(Clone, Debug, Default)]
pub struct TemplateOptions {
    pub remediation_action: Str,
    pub severity: Str,
    pub prune_object_behavior: Option<Str>,
    pub evaluation_interval: ByCompliance,
    pub custom_message: ByCompliance,
    pub namespace_selector: Option<Node>,
    pub extra_dependencies: Arc<[DependencyConfig]>,
    pub ignore_pending: Spanned<bool>,
    pub compliance_type: Str,
    pub metadata_compliance_type: Option<Str>,
    pub record_diff: Option<Str>,
    pub recreate_option: Option<Str>,
    pub object_selector: Option<Node>,
    pub gatekeeper_action: Option<Str>,
    /// Where each option that is not built in was written.
    pub origins: Vec<SettingOrigin>,
}

impl TemplateOptions {
    pub fn enforces(&self) -> bool {
        Action::named(&self.remediation_action) == Some(Action::Enforce)
    }

    pub fn origin(&self, setting: Setting) -> Option<SettingOrigin> {
        self.origins
            .iter()
            .copied()
            .find(|origin| origin.setting == setting)
    }
}

/// The levels at which options are written, each inheriting from the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Level {
    Defaults,
    Policy,
    Manifest,
}

/// One place in the document that sets a template option.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SettingOrigin {
    pub setting: Setting,
    pub level: Level,
    pub span: Span,
}

/// The template options that apply to some kinds of manifest only.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Setting {
    RemediationAction,
    Severity,
    PruneObjectBehavior,
    NamespaceSelector,
    ExtraDependencies,
    ComplianceType,
    MetadataComplianceType,
    RecordDiff,
    RecreateOption,
    ObjectSelector,
    GatekeeperAction,
}

impl Setting {
    pub fn field(self) -> &'static str {
        match self {
            Self::RemediationAction => "remediationAction",
            Self::Severity => "severity",
            Self::PruneObjectBehavior => "pruneObjectBehavior",
            Self::NamespaceSelector => "namespaceSelector",
            Self::ExtraDependencies => "extraDependencies",
            Self::ComplianceType => "complianceType",
            Self::MetadataComplianceType => "metadataComplianceType",
            Self::RecordDiff => "recordDiff",
            Self::RecreateOption => "recreateOption",
            Self::ObjectSelector => "objectSelector",
            Self::GatekeeperAction => "gatekeeperEnforcementAction",
        }
    }
}

/// Empty text is unset.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ByCompliance {
    pub compliant: Str,
    pub noncompliant: Str,
}

impl ByCompliance {
    pub fn to_node(&self) -> Option<Node> {
        if self.compliant.is_empty() && self.noncompliant.is_empty() {
            return None;
        }
        let side = |text: &Str| (!text.is_empty()).then(|| Node::from(text));
        Some(map! {
            "compliant" => side(&self.compliant),
            "noncompliant" => side(&self.noncompliant),
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct DependencyConfig {
    pub api_version: Text,
    pub kind: Text,
    pub name: Str,
    pub namespace: Option<Text>,
    pub compliance: Text,
}

impl DependencyConfig {
    /// Waiting for a Policy to be compliant.
    pub fn on_policy(name: &Str, namespace: &str) -> Self {
        Self {
            api_version: POLICY_V1.into(),
            kind: "Policy".into(),
            name: name.clone(),
            namespace: Some(namespace.into()),
            compliance: "Compliant".into(),
        }
    }

    /// The list for a Policy or a template; `None` if it is empty.
    pub fn list(dependencies: &[Self]) -> Option<Node> {
        let node = |dependency: &Self| {
            map! {
                "apiVersion" => &dependency.api_version,
                "compliance" => &dependency.compliance,
                "kind" => &dependency.kind,
                "name" => &dependency.name,
                "namespace" => dependency.namespace.as_ref(),
            }
        };
        (!dependencies.is_empty()).then(|| Node::list(dependencies.iter().map(node)))
    }
}

#[derive(Debug)]
pub struct PolicySetConfig {
    pub name: Str,
    pub description: Text,
    /// Sorted and distinct.
    pub members: Vec<Str>,
    /// False for a set that exists only because a policy names it.
    pub is_declared: bool,
    pub destination: Destination,
}

/// Where a policy or a set goes.
#[derive(Clone, Debug, Default)]
pub struct Destination {
    pub placement: Arc<PlacementConfig>,
    /// Whether the policy or set is bound to `placement`.
    pub is_placed: bool,
    pub enforcement: Option<Arc<PlacementConfig>>,
}

impl Destination {
    /// Whether this is bound to every cluster only because nothing says otherwise.
    pub fn falls_everywhere(&self) -> bool {
        self.is_placed && self.placement.is_everywhere_by_omission()
    }
}

#[derive(Clone, Debug, Default)]
pub struct PlacementConfig {
    /// The placement's own `name`, and the one that the defaults offer for sharing.
    pub name: Option<Str>,
    pub default_name: Option<Str>,
    pub target: Option<PlacementTarget>,
    pub claims: Option<WrittenSelector>,
    /// Lists as they go into the Placement.
    pub cluster_sets: Option<Node>,
    pub tolerations: Option<Node>,
    pub number_of_clusters: Option<Node>,
    /// Written as `labelSelector: {}` with nothing to inherit, which is emitted as it is.
    pub has_empty_selector: bool,
}

impl PlacementConfig {
    /// The first field that only a generated Placement can have.
    pub(super) fn refinement(&self) -> Option<(&'static str, Span)> {
        let fields = [
            (
                "claimSelector",
                self.claims.as_ref().map(|claims| &claims.written),
            ),
            ("clusterSets", self.cluster_sets.as_ref()),
            ("tolerations", self.tolerations.as_ref()),
            ("numberOfClusters", self.number_of_clusters.as_ref()),
        ];
        fields
            .into_iter()
            .find_map(|(field, node)| Some((field, node?.span)))
    }

    /// Whether this selects every cluster only because nothing says otherwise.
    pub fn is_everywhere_by_omission(&self) -> bool {
        let has_target = match self.target.as_ref().map(|target| &target.choice) {
            None => false,
            Some(Choice::Selector(labels)) => !labels.is_empty_list(),
            Some(_) => true,
        };
        let has_claims = self
            .claims
            .as_ref()
            .is_some_and(|claims| !claims.is_empty_list());
        let has_sets = self
            .cluster_sets
            .as_ref()
            .is_some_and(|sets| !sets.is_empty());
        !has_target && !has_claims && !has_sets
    }
}

/// The one field of a placement that says how clusters are chosen.
#[derive(Clone, Debug)]
pub struct PlacementTarget {
    pub field: &'static str,
    pub span: Span,
    pub kind: PlacementKind,
    pub choice: Choice,
}

#[derive(Clone, Debug)]
pub enum Choice {
    Selector(WrittenSelector),
    File(Str),
    Existing(Str),
    /// Stands in for a mistake that has been reported.
    Invalid,
}

#[derive(Clone, Debug)]
pub struct WrittenSelector {
    pub selector: Arc<Selector>,
    /// Placements are shared by how their selectors were written, not by what they mean.
    pub written: Node,
}

impl WrittenSelector {
    /// An empty list may be what is left of one whose items were all removed, whereas
    /// `matchLabels: {}` is written on purpose.
    pub(super) fn is_empty_list(&self) -> bool {
        self.selector.matches_everything() && !self.written.is_map()
    }
}
