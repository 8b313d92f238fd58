//! Where every policy of the sources goes.

use std::collections::BTreeMap;

use super::hub::Hub;
use super::reach::PolicyReach;
use super::route::{self, Name};
use crate::api::ocm::binding::Binding;
use crate::api::ocm::policy::Policy;
use crate::api::ocm::policy_set::PolicySet;
use crate::diagnostic::{Code, Report};
use crate::fleet::snapshot::Cluster;
use crate::work;
use crate::yaml::Node;

pub struct Preview<'a> {
    pub clusters: &'a [Cluster],
    /// Sorted by namespace and name.
    pub policies: Vec<PolicyReach<'a>>,
    sets: BTreeMap<Name<'a>, PolicySet<'a>>,
}

impl<'a> Preview<'a> {
    pub fn new(hub: &Hub<'a>, sources: &'a [Node]) -> Self {
        // The sources win over the hub's export, which has no say in which policies there are.
        let on_hub = || hub.exported.iter().copied().chain(sources);
        let sets = by_name(on_hub(), PolicySet::of);
        let bindings = by_name(on_hub(), Binding::of);
        let policies = Vec::from_iter(by_name(sources, Policy::of));

        let routes = route::by_policy(hub, bindings.into_values(), &sets);
        let policies = work::map(&policies, work::MANY, |(name, policy)| {
            let routes = routes.get(name).cloned().unwrap_or_default();
            PolicyReach::new(*policy, routes, hub.clusters)
        });
        Self {
            clusters: hub.clusters,
            policies,
            sets,
        }
    }

    pub fn policy(&self, namespace: &str, name: &str) -> Option<&PolicyReach<'a>> {
        let key = |reach: &PolicyReach<'a>| (reach.policy.namespace(), reach.policy.name());
        let index = self.policies.binary_search_by_key(&(namespace, name), key);
        Some(&self.policies[index.ok()?])
    }

    pub fn set(&self, namespace: &'a str, name: &'a str) -> Option<PolicySet<'a>> {
        self.sets.get(&(namespace, name)).copied()
    }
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
        let names_policies = Binding::of(object).is_some() || PolicySet::of(object).is_some();
        if names_policies && object.namespace().is_empty() {
            let identity = object.identity();
            let message = format!("{identity} has no namespace, so its policies cannot be told");
            let help = "set `metadata.namespace`, or `namespace` in the kustomization";
            report.push(Code::MissingField.at(object.span, message).help(help));
        }
    }
}
