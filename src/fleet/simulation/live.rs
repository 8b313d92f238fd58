//! The templates that a cluster's export has, with their status.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::object_name::ObjectName;
use super::states::States;
use super::target::{Creator, TargetObject};
use super::targets::Targets;
use crate::api::ocm::action::Action;
use crate::api::ocm::api::{POLICY_GROUP, POLICY_V1, is_deleting};
use crate::api::ocm::dependency::reported_compliance;
use crate::api::ocm::policy::Policy;
use crate::fleet::compliance::{Compliance, Judgement, ShownObject, reads_secrets};
use crate::fleet::delivery::{Managed, ReplicaTemplate};
use crate::fleet::snapshot::{Export, NAMESPACE};
use crate::template::{Lookup, Miss, ObjectKind, Outcome, Stored};
use crate::yaml::Node;

pub const TEMPLATE_KINDS: [ObjectKind; 3] = [
    ObjectKind::new(POLICY_V1, "ConfigurationPolicy"),
    ObjectKind::new(POLICY_V1, "CertificatePolicy"),
    ObjectKind::new(
        "policy.open-cluster-management.io/v1beta1",
        "OperatorPolicy",
    ),
];

#[derive(Clone, Copy)]
pub(super) struct LiveTemplate<'a>(pub &'a Node);

#[derive(Default)]
pub(super) struct Live<'a> {
    /// By name, for each kind that the export covers.
    by_kind: FxHashMap<&'static str, FxHashMap<&'a str, LiveTemplate<'a>>>,
    by_owner: FxHashMap<&'a str, Vec<LiveTemplate<'a>>>,
}

impl<'a> Live<'a> {
    pub fn of(export: &'a Export) -> Self {
        let mut live = Self::default();
        for kind in TEMPLATE_KINDS {
            let Some(templates) = listed(export, kind) else {
                continue;
            };
            let named = live.by_kind.entry(kind.kind).or_default();
            for template in templates {
                named.insert(template.0.name(), template);
                live.by_owner
                    .entry(template.owner())
                    .or_default()
                    .push(template);
            }
        }
        live
    }

    pub fn covers(&self, kind: &str) -> bool {
        self.by_kind.contains_key(kind)
    }

    pub fn named(&self, kind: &str, name: &str) -> Option<LiveTemplate<'a>> {
        self.by_kind.get(kind)?.get(name).copied()
    }

    /// `owner` is the name of the cluster's copy of a Policy.
    pub fn owned_by(&self, owner: &str) -> &[LiveTemplate<'a>] {
        self.by_owner.get(owner).map_or(&[], Vec::as_slice)
    }

    /// Those whose owner is none of some, by name.
    pub fn owned_by_others(&self, owners: &FxHashSet<String>) -> Vec<LiveTemplate<'a>> {
        let others = self.by_owner.iter().filter(|it| !owners.contains(*it.0));
        let mut templates = Vec::from_iter(others.flat_map(|it| it.1).copied());
        templates.sort_by_key(|it| (it.0.name(), it.0.object_kind()));
        templates
    }
}

/// Whether an export has a template that runs for a Policy.
pub fn runs_policy(export: &Export, policy: Policy) -> bool {
    let owner = policy.replicated_name();
    let mut all = TEMPLATE_KINDS
        .into_iter()
        .filter_map(|kind| listed(export, kind))
        .flatten();
    all.any(|it| it.owner() == owner)
}

/// The objects that the running ConfigurationPolicies of some owners would prune.
pub fn related_objects(export: &Export, owners: &BTreeSet<String>) -> Vec<ObjectName> {
    let mut templates = listed(export, TEMPLATE_KINDS[0]).unwrap_or_default();
    templates.retain(|it| owners.contains(it.owner()));
    let targets = templates.into_iter().flat_map(|it| it.related().all);
    targets.map(|it| it.name).collect()
}

pub fn running_configurations(export: &Export) -> impl Iterator<Item = &Node> {
    listed(export, TEMPLATE_KINDS[0])
        .into_iter()
        .flatten()
        .map(|it| it.0)
}

/// The template of a kind and a name in the cluster's own namespace.
pub(super) fn running_as<'a>(
    export: &'a Export,
    kind: &str,
    name: &str,
) -> Option<LiveTemplate<'a>> {
    let kind = TEMPLATE_KINDS.into_iter().find(|it| it.kind == kind)?;
    let stored = export
        .outlines(kind, export.cluster_name()?, name)
        .ok()?
        .pop()?;
    Some(LiveTemplate(&stored.object))
}

/// The Policies or templates of a kind, and with a name unless that is empty. An export may have
/// only those of the cluster's own namespace.
pub(super) fn of_addon<'a>(
    export: &'a Export,
    kind: ObjectKind,
    name: &str,
) -> Result<Vec<&'a Stored>, Miss> {
    let in_own_namespace =
        |_| export.outlines(kind, export.cluster_name().unwrap_or_default(), name);
    export.outlines(kind, "", name).or_else(in_own_namespace)
}

pub fn has_running_templates(export: &Export) -> bool {
    of_addon(export, TEMPLATE_KINDS[0], "").is_ok()
}

/// `None` unless the export covers the kind.
fn listed<'a>(export: &'a Export, kind: ObjectKind) -> Option<Vec<LiveTemplate<'a>>> {
    let mut all = of_addon(export, kind, "").ok()?;
    // A cluster that hosts the add-ons of others has their templates in other namespaces.
    let is_own = |object: &Node| Some(object.namespace()) == export.cluster_name();
    let has_own_namespace = matches!(
        export.get(NAMESPACE, "", export.cluster_name().unwrap_or_default()),
        Ok(Some(_))
    );
    if has_own_namespace || all.iter().any(|it| is_own(&it.object)) {
        all.retain(|it| is_own(&it.object));
    }
    all.retain(|it| !is_deleting(&it.object));
    Some(all.into_iter().map(|it| LiveTemplate(&it.object)).collect())
}

impl<'a> LiveTemplate<'a> {
    /// Empty if it belongs to no Policy.
    pub fn owner(self) -> &'a str {
        match self.0["metadata"]["ownerReferences"].items().first() {
            Some(owner) => owner["name"].text(),
            None => self.0.labels()["policy.open-cluster-management.io/policy"].text(),
        }
    }

    pub fn title(self) -> String {
        let shown = ShownObject::of(self.0, false);
        format!("{} {}", shown.kind, shown.name)
    }

    pub fn is_enforced(self) -> bool {
        Action::of(&self.0["spec"]["remediationAction"]) == Some(Action::Enforce)
    }

    /// `None` unless its controller has judged the present generation.
    pub fn verdict(self) -> Option<States> {
        let (status, generation) = (&self.0["status"], &self.0["metadata"]["generation"]);
        let judged = status["lastEvaluatedGeneration"]
            .non_null()
            .or(status["observedGeneration"].non_null());
        // A CertificatePolicy records no generation.
        let records_it = self.0.object_kind() != "CertificatePolicy";
        if records_it && !generation.is_null() && judged != Some(generation) {
            return None;
        }
        States::named(reported_compliance(self.0))
    }

    /// What it would prune.
    pub fn related(self) -> Targets {
        let mut targets = Targets::default();
        for item in self.0["status"]["relatedObjects"].items() {
            let (name, properties) = (ObjectName::of(&item["object"]), &item["properties"]);
            if name.name == ShownObject::ANY || !name.is_one_object() {
                continue;
            }
            let is_absent = item["reason"].text().starts_with("Resource not found");
            targets.push(TargetObject {
                is_forbidden: is_absent,
                is_only_matched: !is_absent && properties.is_null(),
                creator: match properties["createdByPolicy"].text() {
                    "true" => Creator::Template(properties["uid"].text().into()),
                    _ => Creator::Other,
                },
                ..TargetObject::named(name)
            });
        }
        targets
    }

    fn message(self) -> String {
        let status = &self.0["status"];
        let conditions = status["conditions"].items().iter();
        let overall = conditions.filter(|it| it["type"].text() == "Compliant");
        let details = overall.chain(status["compliancyDetails"].children());
        let messages = details.map(|it| it["message"].text().trim());
        Vec::from_iter(messages.filter(|it| !it.is_empty())).join("; ")
    }
}

/// The verdict that the export has for an OperatorPolicy or a CertificatePolicy, if the cluster has
/// this very template and has judged it.
pub fn reported_judgement(template: &ReplicaTemplate, export: &Export) -> Option<Judgement> {
    let Outcome::Done(object) = &template.received.hub else {
        return None;
    };
    let kind = TEMPLATE_KINDS[1..]
        .iter()
        .find(|it| object.is_a(POLICY_GROUP, it.kind))?;
    let live = listed(export, *kind)?
        .into_iter()
        .find(|it| it.0.name() == object.name())?;
    let is_same = Ok(live.is_enforced()) == template.is_enforced
        && judged_part(live.0) == judged_part(object)
        && matches!(
            template.received.managed,
            Outcome::Done(Managed::Operator(_) | Managed::Unchanged)
        );
    let compliance = match live.verdict().filter(|_| is_same)? {
        States::COMPLIANT => Compliance::Compliant,
        States::NON_COMPLIANT => Compliance::NonCompliant,
        _ => return None,
    };
    let mut reason = format!("its controller reported {}", compliance.name());
    // The message may quote what a template has read from a Secret.
    if !live.message().is_empty() && !reads_secrets(template.written.object()) {
        reason += &format!(": {}", live.message());
    }
    Some(Judgement::plain(compliance, reason))
}

/// The values that the CRDs give to the fields of an OperatorPolicy that are left out.
const DEFAULTS: [(&str, &str); 9] = [
    ("catalogSourceUnhealthy", "Compliant"),
    ("deploymentsUnavailable", "NonCompliant"),
    ("deprecationsPresent", "Compliant"),
    ("minorChannelUpgradeAvailable", "Compliant"),
    ("upgradesAvailable", "Compliant"),
    ("clusterServiceVersions", "Delete"),
    ("customResourceDefinitions", "Keep"),
    ("operatorGroups", "DeleteIfUnused"),
    ("subscriptions", "Delete"),
];

/// The `spec` of a template, without its action, its severity and its defaults.
pub(super) fn judged_part(object: &Node) -> Node {
    let mut spec = object["spec"]
        .without("remediationAction")
        .without("severity");
    for field in ["complianceConfig", "removalBehavior"] {
        let set = spec[field].filtered(|it| !DEFAULTS.contains(&(&it.key, it.value.text())));
        spec = spec.with(field, set);
    }
    spec.filtered(|entry| !entry.value.is_empty())
}
