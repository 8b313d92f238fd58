//! Policies that go to the same clusters, whichever those are.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::api::ocm::api::PlacementKey;
use crate::api::ocm::binding::{Binding, Subject};
use crate::api::ocm::dependency_graph::Sets;
use crate::api::ocm::placement::{NumberOfClusters, Placement};
use crate::api::ocm::policy::Policy;
use crate::fleet::delivery::Arrival;
use crate::yaml::{self, Node};

/// By position among the policies.
pub type Audience = BTreeMap<usize, Arrival>;

/// The policies of each placement among `objects`, and by itself each policy that has none.
pub fn audiences(policies: &[Policy], objects: &[Node], sets: &Sets) -> Vec<Audience> {
    let mut positions = FxHashMap::default();
    for (position, policy) in policies.iter().enumerate() {
        positions.insert((policy.namespace(), policy.name()), position);
    }
    let alike = first_alike(objects);
    let mut by_placement: BTreeMap<PlacementKey, Audience> = BTreeMap::new();
    let mut is_placed = vec![false; policies.len()];
    for binding in objects.iter().filter_map(Binding::of) {
        let (Some(key), false) = (binding.placement(), binding.is_restricted()) else {
            continue;
        };
        let key = alike.get(&key).cloned().unwrap_or(key);
        let audience = by_placement.entry(key).or_default();
        for name in bound_names(binding, sets) {
            let Some(&position) = positions.get(&(binding.0.namespace(), name)) else {
                continue;
            };
            is_placed[position] = true;
            let arrival = audience.entry(position).or_insert(Arrival::PLAIN);
            if binding.enforces() {
                arrival.is_enforced_by_binding = Some(true);
            }
        }
    }
    let mut audiences = Vec::from_iter(by_placement.into_values());
    for position in (0..policies.len()).filter(|&position| !is_placed[position]) {
        audiences.push(Audience::from([(position, Arrival::PLAIN)]));
    }
    audiences
}

/// A member that its set keeps from some clusters may be kept from all that another gets.
fn bound_names<'a>(binding: Binding<'a>, sets: &Sets<'a>) -> Vec<&'a str> {
    let mut names = Vec::new();
    for subject in binding.subjects() {
        match subject {
            Subject::Policy(name) => names.push(name.text()),
            Subject::Set(name) => {
                let Some(set) = sets.get(&(binding.0.namespace(), name.text())) else {
                    continue;
                };
                let members = set.members().iter().map(Node::text);
                names.extend(members.filter(|member| set.exclusions(member).next().is_none()));
            }
        }
    }
    names
}

/// For each Placement, the first that must select the same clusters.
fn first_alike(objects: &[Node]) -> FxHashMap<PlacementKey, PlacementKey> {
    let (mut by_content, mut alike) = (FxHashMap::default(), FxHashMap::default());
    for placement in objects.iter().filter_map(Placement::of) {
        // Two that take some of the matching clusters may take different ones.
        if !matches!(placement.number_of_clusters(), NumberOfClusters::All) {
            continue;
        }
        if let Some(key) = PlacementKey::of(placement.0) {
            let content = (key.namespace.clone(), yaml::emit(&placement.0["spec"]));
            let first = by_content.entry(content).or_insert_with(|| key.clone());
            alike.insert(key, first.clone());
        }
    }
    alike
}
