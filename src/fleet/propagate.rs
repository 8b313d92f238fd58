//! From bindings to the policies on each cluster.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Cluster;
use super::schedule::{Hub, Schedule, Verdict};
use crate::diagnostic::{Code, Report};
use crate::ocm::api::{POLICY_GROUP, PlacementKey};
use crate::ocm::binding::Binding;
use crate::work;
use crate::yaml::Node;

/// What one cluster gets of one policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Absent,
    Inform,
    /// At least one of its templates is enforced there.
    Enforce,
    Undetermined,
}

impl Outcome {
    pub fn is_present(self) -> bool {
        matches!(self, Self::Inform | Self::Enforce)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Absent => "absent",
            Self::Inform => "inform",
            Self::Enforce => "enforce",
            Self::Undetermined => "undetermined",
        }
    }
}

/// One way in which a binding reaches a policy.
#[derive(Clone)]
pub(super) struct Route<'a> {
    binding: &'a Node,
    /// The set that it goes through, and the clusters that the set excludes for this policy.
    set: Option<&'a str>,
    excluded: FxHashSet<&'a str>,
    pub placement: PlacementKey,
    pub schedule: Arc<Schedule>,
    /// A restricted binding never places a policy.
    pub places: bool,
    enforces: bool,
}

impl Route<'_> {
    fn covers(&self, cluster: &Cluster, index: usize) -> Option<bool> {
        match self.schedule.verdicts[index] {
            Verdict::Out(_) => Some(false),
            _ if !self.excluded.is_empty() && self.excluded.contains(cluster.name.as_str()) => {
                Some(false)
            }
            Verdict::In => Some(true),
            Verdict::Unknown(_) => None,
        }
    }
}

/// Where one policy goes.
pub struct PolicyReach<'a> {
    pub object: &'a Node,
    /// One for each cluster of the inventory.
    pub outcomes: Vec<Outcome>,
    pub(super) routes: Vec<Route<'a>>,
}

/// Where every policy of the sources goes.
pub struct Preview<'a> {
    pub clusters: &'a [Cluster],
    /// Sorted by namespace and name.
    pub policies: Vec<PolicyReach<'a>>,
    pub(super) sets: ByName<'a>,
}

pub(super) type ByName<'a> = BTreeMap<(&'a str, &'a str), &'a Node>;

impl<'a> Preview<'a> {
    pub fn new(hub: &Hub<'a>, sources: &'a [Node]) -> Self {
        let of_kind = |kind: &str| -> ByName<'a> {
            // The sources win over the hub's export, which has no say in which policies there are.
            let exported = hub.exported.iter().copied().filter(|_| kind != "Policy");
            let objects = exported
                .chain(sources)
                .filter(|object| object.is_a(POLICY_GROUP, kind));
            objects
                .map(|object| ((object.namespace(), object.name()), object))
                .collect()
        };
        let sets = of_kind("PolicySet");
        let (bindings, keys): (Vec<&Node>, Vec<PlacementKey>) = of_kind("PlacementBinding")
            .into_values()
            .filter_map(|binding| Some((binding, Binding(binding).placement()?)))
            .unzip();
        let mut routes: FxHashMap<(&str, &str), Vec<Route>> = FxHashMap::default();
        for ((binding, schedule), placement) in
            bindings.into_iter().zip(hub.schedule(&keys)).zip(keys)
        {
            let places = binding["subFilter"].text() != "restricted";
            let enforces = binding["bindingOverrides"]["remediationAction"]
                .text()
                .eq_ignore_ascii_case("enforce");
            let direct = Route {
                binding,
                set: None,
                excluded: FxHashSet::default(),
                placement,
                schedule,
                places,
                enforces,
            };
            let mut add = |policy: &'a str, route| {
                routes
                    .entry((binding.namespace(), policy))
                    .or_default()
                    .push(route)
            };
            for subject in binding["subjects"]
                .items()
                .iter()
                .filter(|subject| subject["apiGroup"].text() == POLICY_GROUP)
            {
                match (
                    subject.object_kind(),
                    sets.get(&(binding.namespace(), subject["name"].text())),
                ) {
                    ("Policy", _) => add(subject["name"].text(), direct.clone()),
                    ("PolicySet", Some(set)) => set["spec"]["policies"]
                        .items()
                        .iter()
                        .map(Node::text)
                        .for_each(|member| {
                            add(
                                member,
                                Route {
                                    set: Some(set.name()),
                                    excluded: exclusions(set, member),
                                    ..direct.clone()
                                },
                            );
                        }),
                    _ => {}
                }
            }
        }
        let policies = work::map(
            &Vec::from_iter(of_kind("Policy")),
            work::MANY,
            |(key, object)| {
                let mut policy = PolicyReach {
                    object,
                    outcomes: Vec::new(),
                    routes: routes.get(key).cloned().unwrap_or_default(),
                };
                policy.outcomes = policy.decide(hub.clusters);
                policy
            },
        );
        Self {
            clusters: hub.clusters,
            policies,
            sets,
        }
    }

    pub fn policy(&self, namespace: &str, name: &str) -> Option<&PolicyReach<'a>> {
        let index = self
            .policies
            .binary_search_by_key(&(namespace, name), |policy| {
                (policy.object.namespace(), policy.object.name())
            });
        index.ok().map(|index| &self.policies[index])
    }
}

/// Refuses a binding or a set with no namespace beside policies that have one: `kubectl -n` would decide what it does.
pub fn check_namespaces(sources: &[Node], report: &mut Report) {
    if sources
        .iter()
        .any(|object| object.is_a(POLICY_GROUP, "Policy") && !object.namespace().is_empty())
    {
        let is_link = |object: &&Node| {
            ["PlacementBinding", "PolicySet"]
                .iter()
                .any(|kind| object.is_a(POLICY_GROUP, kind))
        };
        for object in sources
            .iter()
            .filter(is_link)
            .filter(|object| object.namespace().is_empty())
        {
            let message = format!(
                "{} has no namespace, so its policies cannot be told",
                object.identity()
            );
            let help = "set `metadata.namespace`, or `namespace` in the kustomization";
            report.push(Code::MissingField.at(object.span, message).help(help));
        }
    }
}

fn exclusions<'a>(set: &'a Node, policy: &str) -> FxHashSet<&'a str> {
    let entries = set["spec"]["exclusions"]
        .items()
        .iter()
        .filter(|entry| entry["policyName"].text() == policy);
    entries
        .flat_map(|entry| entry["clusterNames"].items())
        .map(Node::text)
        .collect()
}

/// True if any is; otherwise unknown if any is.
fn any(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut result = Some(false);
    for answer in answers.filter(|answer| *answer != Some(false)) {
        result = answer.or(result.filter(|is_true| *is_true));
    }
    result
}

impl<'a> PolicyReach<'a> {
    /// `namespace/name`.
    pub fn full_name(&self) -> String {
        format!("{}/{}", self.object.namespace(), self.object.name())
    }

    pub fn templates(&self) -> impl Iterator<Item = &'a Node> + use<'a> {
        self.object["spec"]["policy-templates"]
            .items()
            .iter()
            .map(|template| &template["objectDefinition"])
    }

    /// Whether both have the same action and the same bindings to equal placements, so that neither can move.
    pub fn is_placed_like(&self, other: &PolicyReach) -> bool {
        let is_alike = |(a, b): (&Route, &Route)| {
            (&a.placement, a.places, a.enforces, &a.excluded)
                == (&b.placement, b.places, b.enforces, &b.excluded)
                && a.schedule.plan.spec == b.schedule.plan.spec
        };
        self.object["spec"]["remediationAction"] == other.object["spec"]["remediationAction"]
            && self.routes.len() == other.routes.len()
            && self.routes.iter().zip(&other.routes).all(is_alike)
    }

    /// Why the hub sends it nowhere, whatever its bindings say.
    pub(super) fn obstacle(&self, clusters: &[Cluster]) -> Option<&'static str> {
        if crate::yaml::boolean(self.object["spec"]["disabled"].text()) == Some(true) {
            Some("it is disabled")
        } else if clusters
            .binary_search_by(|cluster| cluster.name.as_str().cmp(self.object.namespace()))
            .is_ok()
        {
            Some("its namespace is that of a managed cluster, so the hub deletes it")
        } else if !self.routes.iter().any(|route| route.places) {
            Some("no PlacementBinding in the sources or the inventory places it")
        } else {
            None
        }
    }

    /// The templates that a cluster enforces if its copy has this action, or none.
    fn enforced_under(&self, action: &str) -> impl Iterator<Item = &'a Node> {
        self.templates().filter(move |template| {
            let own = template["spec"]["remediationAction"].text();
            let action = if action.is_empty() || own.eq_ignore_ascii_case("informonly") {
                own
            } else {
                action
            };
            let denies = template.group() == "constraints.gatekeeper.sh"
                && matches!(template["spec"]["enforcementAction"].text(), "" | "deny");
            action.eq_ignore_ascii_case("enforce") || (action.is_empty() && denies)
        })
    }

    /// The templates that are enforced where no binding overrides the policy.
    pub fn enforced_templates(&self) -> impl Iterator<Item = &'a Node> {
        self.enforced_under(self.object["spec"]["remediationAction"].text())
    }

    fn effect(&self, action: &str) -> Outcome {
        let is_bare_enforce =
            self.templates().next().is_none() && action.eq_ignore_ascii_case("enforce");
        if is_bare_enforce || self.enforced_under(action).next().is_some() {
            Outcome::Enforce
        } else {
            Outcome::Inform
        }
    }

    fn decide(&self, clusters: &[Cluster]) -> Vec<Outcome> {
        if self.obstacle(clusters).is_some() {
            return vec![Outcome::Absent; clusters.len()];
        }
        let (own, overridden) = (
            self.effect(self.object["spec"]["remediationAction"].text()),
            self.effect("enforce"),
        );
        let outcome = |(index, cluster): (usize, &Cluster)| {
            let covered_by = |wanted: fn(&&Route) -> bool| {
                any(self
                    .routes
                    .iter()
                    .filter(wanted)
                    .map(|route| route.covers(cluster, index)))
            };
            match covered_by(|route| route.places) {
                Some(false) => Outcome::Absent,
                None => Outcome::Undetermined,
                Some(true) if own == overridden => own,
                Some(true) => covered_by(|route| route.enforces).map_or(
                    Outcome::Undetermined,
                    |is_enforced| {
                        if is_enforced { overridden } else { own }
                    },
                ),
            }
        };
        clusters.iter().enumerate().map(outcome).collect()
    }

    /// Why the cluster at `index` has its outcome: a line for each binding that bears on it.
    pub fn explain(&self, clusters: &[Cluster], index: usize) -> Vec<String> {
        if let Some(obstacle) = self.obstacle(clusters) {
            return vec![obstacle.into()];
        }
        let (cluster, outcome) = (&clusters[index], self.outcomes[index]);
        let bears = |route: &&Route| match (outcome, route.covers(cluster, index)) {
            (Outcome::Absent, _) => route.places,
            (Outcome::Undetermined, covers) => covers.is_none(),
            (_, covers) => covers == Some(true) || route.enforces,
        };
        let line = |route: &Route| {
            let through = route
                .set
                .map(|set| format!(", PolicySet {set}"))
                .unwrap_or_default();
            let role = if route.enforces { ", to enforce" } else { "" };
            let why = match route.excluded.contains(cluster.name.as_str()) {
                true => "the set excludes the cluster".into(),
                false => route.schedule.explain(cluster, index),
            };
            format!(
                "{} ({}{through}{role}): {why}",
                route.placement,
                route.binding.name()
            )
        };
        self.routes.iter().filter(bears).map(line).collect()
    }
}
