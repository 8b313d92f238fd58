//! All that a run knows of the hub and its clusters, which may be nothing.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use jiff::Timestamp;

use super::{Cluster, Export, Inventory};
use crate::yaml::Text;

pub struct Snapshot {
    pub inventory: Inventory,
    /// Whether the inventory is a hub's export. If not, it has only the clusters that `--spoke`
    /// names, and every policy is taken to go to each.
    pub knows_hub: bool,
    pub now: Option<Timestamp>,
    hub: OnceLock<Export>,
    spokes: BTreeMap<Text, Export>,
    pub(in crate::fleet) absent: Export,
}

impl Snapshot {
    pub fn new(inventory: Inventory, knows_hub: bool, now: Option<Timestamp>) -> Self {
        let mut spokes = BTreeMap::new();
        for (name, spoke) in &inventory.spokes {
            let coverage = spoke.coverage.clone();
            let mut export = Export::new("the cluster's export", &spoke.objects, coverage);
            export.cluster = Some(name.clone());
            spokes.insert(name.clone(), export);
        }
        Self {
            inventory,
            knows_hub,
            now,
            hub: OnceLock::new(),
            spokes,
            absent: Export::absent(),
        }
    }

    /// No hub and no cluster.
    pub fn empty(now: Option<Timestamp>) -> Self {
        Self::new(Inventory::default(), false, now)
    }

    /// Sorted by name.
    pub fn clusters(&self) -> &[Cluster] {
        &self.inventory.clusters
    }

    pub fn spoke(&self, cluster: &Cluster) -> Option<&Export> {
        self.spokes.get(&cluster.name)
    }

    /// The hub's objects. They are indexed on first use, as only templates look them up.
    pub fn hub(&self) -> &Export {
        if !self.knows_hub {
            return &self.absent;
        }
        if let Some(hub) = self.hub.get() {
            return hub;
        }
        // Indexing runs other builds' tasks meanwhile, so it must not hold the lock.
        let inventory = &self.inventory;
        let objects = inventory.objects.iter().chain(&inventory.exported_clusters);
        let hub = Export::new("the inventory", objects, inventory.coverage.clone());
        self.hub.get_or_init(|| hub)
    }
}
