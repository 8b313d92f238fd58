//! The policies of one build on the clusters of one snapshot.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::delivery::{Resolver, Surroundings, is_enforced};
use super::dependencies::DependencyGraph;
use super::placement::{self, Hub, Name, Placing, Routes};
use super::reach::PolicyReach;
use super::snapshot::{Cluster, Overlay, Snapshot};
use crate::api::admission;
use crate::api::ocm::binding::Binding;
use crate::api::ocm::borrowed::Borrowed;
use crate::api::ocm::policy::Policy;
use crate::api::ocm::policy_set::PolicySet;
use crate::api::secret::Maker;
use crate::diagnostic::{Code, Diagnostic, Report};
use crate::work;
use crate::yaml::Node;

pub struct Fleet<'a> {
    pub snapshot: &'a Snapshot,
    /// In the order of the sources, and then those that stand for bare templates.
    pub policies: Vec<PolicyReach<'a>>,
    pub dependencies: DependencyGraph<'a>,
    /// The bindings and sets that the hub refuses, and which therefore place nothing.
    pub refused: Vec<(&'a Node, Diagnostic)>,
    positions: FxHashMap<Name<'a>, usize>,
    /// What hub templates find once the sources are applied.
    hub: Overlay<'a>,
    shows_secrets: bool,
}

#[derive(Clone, Copy, Default)]
pub struct FleetOptions<'a> {
    /// What has been deleted from the hub, although its export may still have it.
    pub gone: &'a [&'a Node],
    /// The results of [`Policy::around`] for templates that go to every cluster by themselves.
    pub bare: &'a [Node],
    pub borrowed: Option<&'a Borrowed>,
    /// Whether reasons, messages and names may quote secret values.
    pub shows_secrets: bool,
}

impl<'a> Fleet<'a> {
    pub fn new(sources: &'a [Node], snapshot: &'a Snapshot) -> Self {
        Self::with(sources, snapshot, FleetOptions::default())
    }

    pub fn with(sources: &'a [Node], snapshot: &'a Snapshot, options: FleetOptions<'a>) -> Self {
        let borrowed = options.borrowed.unwrap_or(Borrowed::NOTHING);
        let applied = || borrowed.objects.iter().chain(sources);
        let hub = Hub::after_removing(options.gone, &snapshot.inventory, applied(), snapshot.now)
            .doubting(&borrowed.undetermined);
        let (mut accepted, mut refused) = (Vec::new(), Vec::new());
        let naming = Vec::from_iter(applied().filter(|it| names_policies(it)));
        let refusals = work::map(&naming, 4 * work::MANY, |it| {
            admission::hub::refusals_of(it)
        });
        for (object, errors) in naming.into_iter().zip(refusals) {
            match errors.into_iter().find(admission::hub::is_certain) {
                Some(error) => refused.push((object, error)),
                None => accepted.push(object),
            }
        }
        // The sources win over the hub's export, which has no say in which policies there are.
        let on_hub = || hub.exported.iter().chain(&accepted).copied();
        let sets = by_name(on_hub(), PolicySet::of);
        let routes =
            placement::by_policy(&hub, by_name(on_hub(), Binding::of).into_values(), &sets);

        let (mut policies, mut positions) = (Vec::new(), FxHashMap::default());
        for policy in Policy::distinct_among(sources) {
            positions.insert((policy.namespace(), policy.name()), policies.len());
            policies.push((policy, false));
        }
        policies.extend(options.bare.iter().map(|it| (Policy(it), true)));
        let policies = work::map(&policies, work::MANY, |&(policy, is_bare)| {
            if is_bare {
                return (policy, Routes::everywhere(snapshot));
            }
            let own = routes.get(&(policy.namespace(), policy.name()));
            (
                policy,
                Routes::new(policy, own.cloned().unwrap_or_default(), snapshot),
            )
        });
        let mut hub = Overlay::new([], &snapshot.absent);
        if policies.iter().any(|(it, _)| Resolver::is_needed(*it)) {
            hub = Overlay::new(applied(), snapshot.hub())
                .without(options.gone.iter().copied().chain(&snapshot.inventory.gone));
            hub.undetermined = &borrowed.undetermined;
            for (policy, routes) in &policies {
                hub.makers.extend(secret_makers(*policy, routes, snapshot));
            }
        }
        let mut fleet = Self {
            snapshot,
            policies: Vec::new(),
            dependencies: DependencyGraph::default(),
            refused,
            positions,
            hub,
            shows_secrets: options.shows_secrets,
        };
        fleet.policies = work::map(&policies, 2, |&(policy, ref routes)| {
            PolicyReach::new(policy, routes.clone(), snapshot.clusters(), || {
                fleet.resolver(policy)
            })
        });
        fleet.dependencies = DependencyGraph::new(&fleet.policies, &fleet.positions, sets);
        fleet
    }

    pub fn clusters(&self) -> &'a [Cluster] {
        self.snapshot.clusters()
    }

    pub fn position(&self, namespace: &str, name: &str) -> Option<usize> {
        self.positions.get(&(namespace, name)).copied()
    }

    pub fn policy(&self, namespace: &str, name: &str) -> Option<&PolicyReach<'a>> {
        Some(&self.policies[self.position(namespace, name)?])
    }

    /// The positions of the policies, by namespace and name.
    pub fn sorted(&self) -> Vec<usize> {
        let mut positions = Vec::from_iter(&self.positions);
        positions.sort_unstable();
        Vec::from_iter(positions.into_iter().map(|(_, position)| *position))
    }

    /// The policies from this position on stand for bare templates.
    pub fn bare_from(&self) -> usize {
        self.positions.len()
    }

    pub fn surroundings(&self) -> Surroundings<'_> {
        Surroundings {
            hub: &self.hub,
            now: self.snapshot.now,
            release: self.snapshot.release,
            shows_secrets: self.shows_secrets,
        }
    }

    /// What gives each cluster's result of one policy.
    pub fn resolver<'s>(&'s self, policy: Policy<'s>) -> Resolver<'s> {
        let resolver = Resolver::new(policy, self.surroundings());
        if self.snapshot.knows_hub {
            resolver
        } else {
            resolver.without_labels()
        }
    }
}

/// The ExternalSecrets and the like that a policy may enforce.
fn secret_makers(policy: Policy, routes: &Routes, snapshot: &Snapshot) -> Vec<Maker> {
    let mut makers = Vec::new();
    for template in policy.templates().filter(|_| routes.obstacle.is_none()) {
        let enforces = |placing| is_enforced(template, policy, placing) != Ok(false);
        for mut maker in Maker::all_in(template) {
            for (index, cluster) in snapshot.clusters().iter().enumerate() {
                let placing = routes.placing(index);
                if snapshot.has_spoke(&cluster.name) && (placing.is_absent() || !enforces(placing))
                {
                    maker.absent_from.insert(cluster.name.clone());
                }
            }
            if enforces(Placing::PLAIN)
                || (routes.has_enforcing_binding() && enforces(Placing::ENFORCED))
            {
                makers.push(maker);
            }
        }
    }
    makers
}

fn names_policies(object: &Node) -> bool {
    Binding::of(object).is_some() || PolicySet::of(object).is_some()
}

/// The objects of one kind. Of two with one name, the later counts.
fn by_name<'a, View>(
    objects: impl IntoIterator<Item = &'a Node>,
    view: fn(&'a Node) -> Option<View>,
) -> BTreeMap<Name<'a>, View> {
    let mut views = BTreeMap::new();
    for object in objects {
        if let Some(view) = view(object) {
            views.insert((object.namespace(), object.name()), view);
        }
    }
    views
}

/// Refuses a binding or a set with no namespace beside policies that have one.
///
/// Which policies it names would be up to `kubectl -n`.
pub fn check_namespaces(sources: &[Node], report: &mut Report) {
    let mut policies = sources.iter().filter_map(Policy::of);
    if policies.all(|policy| policy.namespace().is_empty()) {
        return;
    }
    for object in sources {
        if names_policies(object) && object.namespace().is_empty() {
            let identity = object.identity();
            let message = format!("{identity} has no namespace, so its policies cannot be told");
            let help = "set `metadata.namespace`, or `namespace` in the kustomization";
            report.push(Code::MissingField.at(object.span, message).help(help));
        }
    }
}
