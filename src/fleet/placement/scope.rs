//! The clusters that a Placement may choose from. Follows `GetValidManagedClusterSetBindings`,
//! `GetEligibleClusterSets` and `GetAvailableClusters` (ocm v1.3.1).

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::verdict::ScheduleError;
use crate::api::ocm::cluster_set::{ClusterSet, ClusterSetBinding};
use crate::fleet::snapshot::Cluster;
use crate::yaml::{Node, Text};

/// The cluster sets of a hub, and the namespaces that they are bound to.
#[derive(Default)]
pub(super) struct ClusterSets<'a> {
    by_name: BTreeMap<&'a str, ClusterSet<'a>>,
    /// Pairs of a namespace and a set's name.
    bindings: FxHashSet<(&'a str, &'a str)>,
}

impl<'a> ClusterSets<'a> {
    /// Takes note of an object if it is a set or a binding. A later set replaces an earlier one.
    pub fn add(&mut self, object: &'a Node) {
        if let Some(set) = ClusterSet::of(object) {
            self.by_name.insert(set.name(), set);
        } else if let Some(binding) = ClusterSetBinding::of(object) {
            self.bindings
                .insert((binding.namespace(), binding.set_name()));
        }
    }

    /// The scope of a Placement in `namespace` whose `clusterSets` are `wanted`.
    pub fn scope(
        &self,
        namespace: &str,
        wanted: &[&str],
        clusters: &[Cluster],
    ) -> Result<EligibleClusters, ScheduleError> {
        let mut scope = EligibleClusters {
            sets: Vec::new(),
            has_bindings: false,
            members: vec![false; clusters.len()],
        };
        for (&name, &set) in &self.by_name {
            if !self.bindings.contains(&(namespace, name)) {
                continue;
            }
            scope.has_bindings = true;
            if wanted.is_empty() || wanted.contains(&name) {
                scope.add(set, clusters)?;
            }
        }
        Ok(scope)
    }
}

/// The members of the sets that a Placement uses.
pub(super) struct EligibleClusters {
    sets: Vec<Text>,
    has_bindings: bool,
    /// One for each cluster of the inventory.
    members: Vec<bool>,
}

impl EligibleClusters {
    fn add(&mut self, set: ClusterSet, clusters: &[Cluster]) -> Result<(), ScheduleError> {
        let name = set.name();
        let Ok(membership) = set.membership() else {
            return Err(ScheduleError::Unknowable(format!(
                "the cluster set `{name}` has an invalid selector, so earlier decisions stand"
            )));
        };
        for (is_member, cluster) in self.members.iter_mut().zip(clusters) {
            *is_member |= membership.includes(|key| cluster.label(key));
        }
        self.sets.push(name.into());
        Ok(())
    }

    pub fn includes(&self, index: usize) -> bool {
        self.members[index]
    }

    /// Why a cluster is not eligible.
    pub fn explain(&self) -> String {
        if !self.sets.is_empty() {
            let sets = self.sets.join(", ");
            format!("it chooses only from the cluster sets {sets}")
        } else if self.has_bindings {
            "none of its `clusterSets` is bound to its namespace".into()
        } else {
            "no ManagedClusterSetBinding gives its namespace a cluster set".into()
        }
    }
}
