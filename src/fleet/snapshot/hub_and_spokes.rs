//! All that a run knows of the hub and its clusters, which may be nothing.

use std::sync::{Arc, OnceLock};

use jiff::Timestamp;

use super::{Cluster, Export, Inventory};
use crate::api::ocm::release::Release;
use crate::work;

/// So many exports are in memory at once.
const EXPORTS_AT_A_TIME: usize = 16;

pub struct Snapshot {
    pub inventory: Inventory,
    /// Whether the inventory is a hub's export. If not, it has only the clusters that `--spoke`
    /// names, and every policy is taken to go to each.
    pub knows_hub: bool,
    pub now: Option<Timestamp>,
    /// The release of ACM, if the settings or an export state one.
    pub release: Option<Release>,
    hub: OnceLock<Export>,
    pub(in crate::fleet) absent: Export,
}

impl Snapshot {
    pub fn new(inventory: Inventory, knows_hub: bool, now: Option<Timestamp>) -> Self {
        let stated = inventory.coverage.origins.iter();
        Self {
            release: stated
                .filter_map(|it| Release::read(it.acm_version.as_ref()?))
                .min(),
            inventory,
            knows_hub,
            now,
            hub: OnceLock::new(),
            absent: Export::absent(),
        }
    }

    /// No hub and no cluster.
    pub fn empty(now: Option<Timestamp>) -> Self {
        Self::new(Inventory::default(), false, now)
    }

    /// Of that release and the exports' own, the earlier counts, as the policies must run on both.
    pub fn on_release(mut self, release: Option<Release>) -> Self {
        self.release = self.release.into_iter().chain(release).min();
        self
    }

    pub fn copy(&self) -> Self {
        Self::new(self.inventory.clone(), self.knows_hub, self.now).on_release(self.release)
    }

    /// The same time and release, with no hub and no cluster.
    pub fn without_clusters(&self) -> Self {
        Self::empty(self.now).on_release(self.release)
    }

    /// Sorted by name.
    pub fn clusters(&self) -> &[Cluster] {
        &self.inventory.clusters
    }

    pub fn has_spoke(&self, cluster: &str) -> bool {
        self.inventory.spokes.contains_key(cluster)
    }

    /// This may read the export, so ask once for each cluster.
    pub fn spoke(&self, cluster: &Cluster) -> Option<Arc<Export>> {
        Some(self.inventory.spokes.get(&cluster.name)?.export())
    }

    /// The indexes of all clusters in order, each with its export, and a few exports at a time.
    pub fn exports_in_turn(&self) -> impl Iterator<Item = Vec<(usize, Option<Arc<Export>>)>> {
        let (mut batches, mut exports) = (vec![Vec::new()], 0);
        for (index, cluster) in self.clusters().iter().enumerate() {
            if exports == batches.len() * EXPORTS_AT_A_TIME {
                batches.push(Vec::new());
            }
            batches[exports / EXPORTS_AT_A_TIME].push(index);
            exports += usize::from(self.has_spoke(&cluster.name));
        }
        let threshold = if exports > 1 { 2 } else { usize::MAX };
        let read = move |indexes: Vec<usize>| {
            work::map(&indexes, threshold, |&it| {
                (it, self.spoke(&self.clusters()[it]))
            })
        };
        batches.into_iter().map(read)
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
