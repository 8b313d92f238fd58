//! The fleet before and after a change, which may edit its inventory or its ManagedClusters.

use super::hub_edit::differing;
use crate::fleet::snapshot::{Cluster, Inventory, Snapshot};
use crate::review::sharing::Offers;
use crate::yaml::{Node, Text};

/// Both sides list the same clusters, so that an index means one cluster in each.
pub struct Snapshots {
    /// `None` if it is the same as after.
    before: Option<Snapshot>,
    after: Snapshot,
    /// For each cluster, whether it differs in something that placements or templates go by.
    pub(super) is_changed: Vec<bool>,
    /// One version of each object of the hub that differs, apart from those of the builds.
    pub(super) changed: Vec<Node>,
    pub(super) doubts: Vec<String>,
}

impl Snapshots {
    /// `earlier` is the inventory before the change, if that differs.
    pub(super) fn new(
        earlier: Option<Snapshot>,
        mut after: Snapshot,
        offers: &[Offers; 2],
    ) -> Self {
        let [(old, old_doubts), (new, mut new_doubts)] = offers.each_ref().map(Offers::clusters);
        let edited = differing(old.iter().copied(), new.iter().copied());
        let edited = Vec::from_iter(edited.map(|versions| versions.concat()[0]));
        let mut doubts = Vec::new();
        let mut before = earlier;
        if !after.knows_hub {
            let names = edited.iter().map(|it| it.identity());
            doubts.extend(
                names.map(|it| {
                    format!("{it} differs, and only `--inventory` tells what that does.")
                }),
            );
        } else {
            if before.is_none() && !edited.is_empty() {
                before = Some(after.copy());
            }
            after.inventory.apply_clusters(&new, &old);
        }
        if let Some(before) = &mut before {
            before.inventory.apply_clusters(&old, &[]);
            let is_kept = |name: &str| {
                new.iter().any(|it| it.name() == name)
                    || new_doubts.iter().any(|it| it.0.name == name)
            };
            for cluster in edited.iter().filter(|it| !is_kept(it.name())) {
                after.inventory.remove_cluster(cluster.name());
            }
            add_absent(&mut before.inventory, &after.inventory);
            add_absent(&mut after.inventory, &before.inventory);
        }
        new_doubts.retain(|it| !old_doubts.contains(it));
        doubts.extend(new_doubts.into_iter().map(|(_, reason)| reason));
        let mut snapshots = Self {
            is_changed: vec![false; after.clusters().len().max(1)],
            before,
            after,
            changed: Vec::new(),
            doubts,
        };
        snapshots.find_changes();
        snapshots
    }

    fn find_changes(&mut self) {
        let Some(before) = &self.before else {
            return;
        };
        let pairs = before.clusters().iter().zip(self.after.clusters());
        self.is_changed = pairs.map(|(old, new)| !old.is_like(new)).collect();
        let [old, new] = [before, &self.after].map(|it| {
            it.inventory
                .objects
                .iter()
                .chain(&it.inventory.exported_clusters)
        });
        self.changed = Vec::from_iter(differing(old, new).map(|it| it.concat()[0].clone()));
        let gone = self.after.clusters().iter().filter(|it| it.is_absent);
        let mut names = Vec::from_iter(gone.map(|it| it.name.clone()));
        if names.len() > MOST_NAMES {
            let more = names.split_off(MOST_NAMES).len();
            names.push(Text::from(format!("{more} more")));
        }
        if !names.is_empty() {
            self.doubts.push(format!(
                "The hub no longer has {}. What detaching a cluster does to its objects is not followed.",
                names.join(", ")
            ));
        }
    }

    pub(super) fn sides(&self) -> [&Snapshot; 2] {
        [self.before.as_ref().unwrap_or(&self.after), &self.after]
    }

    /// `None` without an inventory.
    pub fn clusters(&self) -> Option<&[Cluster]> {
        self.after.knows_hub.then(|| self.after.clusters())
    }
}

const MOST_NAMES: usize = 10;

fn add_absent(inventory: &mut Inventory, other: &Inventory) {
    let is_lacking = |it: &&Cluster| Cluster::position(&inventory.clusters, &it.name).is_none();
    let lacking = Vec::from_iter(
        other
            .clusters
            .iter()
            .filter(is_lacking)
            .map(Cluster::as_absent),
    );
    inventory.add_clusters(lacking);
}
