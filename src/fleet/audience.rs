//! Policies that go to the same clusters, whichever those are.

use std::collections::BTreeMap;

use super::model::Fleet;
use super::placement::{Placing, Route};
use crate::api::ocm::api::{PlacementKey, PlacementKind};
use crate::yaml;

/// By position among the policies.
pub type Audience = BTreeMap<usize, Placing>;

impl Fleet<'_> {
    /// Whether a cluster of the inventory gets both policies.
    pub fn share_a_cluster(&self, first: usize, second: usize) -> bool {
        let mut modes = std::iter::zip(&self.policies[first].modes, &self.policies[second].modes);
        self.snapshot.knows_hub && modes.any(|(a, b)| a.is_present() && b.is_present())
    }

    /// Whether one of two policies goes to every cluster that some placement of the other selects.
    pub fn must_meet(&self, first: usize, second: usize) -> bool {
        let routes = |it: usize| {
            self.policies[it]
                .routes
                .all
                .iter()
                .filter(|it| it.places && it.excluded.is_empty())
        };
        first == second
            || routes(first)
                .any(|own| routes(second).any(|other| own.includes(other) || other.includes(own)))
    }

    /// The policies of each placement, and by itself each policy that has none.
    pub fn audiences(&self) -> Vec<Audience> {
        let (mut first_alike, mut alone) = (BTreeMap::new(), Vec::new());
        let mut by_placement: BTreeMap<&PlacementKey, Audience> = BTreeMap::new();
        for (position, reach) in self.policies.iter().enumerate() {
            // A member that its set keeps from some clusters may be kept from all that another gets.
            let routes = reach.routes.all.iter();
            let mut routes = routes
                .filter(|it| it.places && it.excluded.is_empty())
                .peekable();
            if routes.peek().is_none() {
                alone.push(Audience::from([(position, Placing::PLAIN)]));
            }
            for route in routes {
                let key = match selection(route) {
                    Some(selection) => *first_alike.entry(selection).or_insert(&route.placement),
                    None => &route.placement,
                };
                let audience = by_placement.entry(key).or_default();
                let placing = audience.entry(position).or_insert(Placing::PLAIN);
                if route.enforces {
                    *placing = Placing::ENFORCED;
                }
            }
        }
        by_placement.into_values().chain(alone).collect()
    }
}

/// What a Placement shares with every other that must select the same clusters.
fn selection<'r>(route: &'r Route) -> Option<(&'r str, String)> {
    let spec = route.schedule.spec.as_ref()?;
    // Two that take some of the matching clusters may take different ones.
    let takes_all =
        route.placement.kind == PlacementKind::Placement && spec["numberOfClusters"].is_null();
    takes_all.then(|| (&*route.placement.namespace, yaml::emit(spec)))
}
