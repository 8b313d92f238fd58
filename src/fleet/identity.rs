//! Cluster IDs and ClusterSet IDs. These are claims; they have nothing to do with ManagedClusterSets.

use std::collections::BTreeMap;

use super::{Cluster, Concern};
use crate::diagnostic::{Code, Report, Span, closest};

const ID: &str = "cluster.clusterset.k8s.io";
const FORMER_ID: &str = "id.k8s.io";

impl Cluster {
    pub fn id(&self) -> Option<&str> {
        self.claim(ID).or(self.claim(FORMER_ID))
    }

    pub fn cluster_set_id(&self) -> Option<&str> {
        self.claim("clusterset.k8s.io")
    }
}

/// The indexes of a ClusterSet's members, each of which must have an ID.
pub fn keep_to_cluster_set(clusters: &[Cluster], id: &str, report: &mut Report) -> Vec<usize> {
    let members: Vec<usize> = (0..clusters.len())
        .filter(|&index| clusters[index].cluster_set_id() == Some(id))
        .collect();
    if members.is_empty() {
        let error = Code::InvalidInventory.at(
            Span::NONE,
            format!("no cluster claims `clusterset.k8s.io` to be `{id}`"),
        );
        let known = closest(id, clusters.iter().filter_map(Cluster::cluster_set_id));
        report.push(error.help(
            known.map_or("`preview` without this option lists the IDs".into(), |id| {
                format!("did you mean `{id}`?")
            }),
        ));
    }
    for cluster in members
        .iter()
        .map(|&index| &clusters[index])
        .filter(|cluster| cluster.id().is_none())
    {
        let error = Code::InvalidInventory.at(
            cluster.object.span,
            format!(
                "`{}` is in the ClusterSet `{id}`, but has no cluster ID",
                cluster.name
            ),
        );
        report.push(error.help(format!("give it the claim or property `{ID}`")));
    }
    members
}

/// IDs that repeat within a ClusterSet, and clusters whose two ID claims disagree.
pub(super) fn concerns<'a>(clusters: impl Iterator<Item = &'a Cluster>) -> Vec<Concern> {
    let mut concerns = Vec::new();
    let mut holders: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for cluster in clusters {
        let Some(id) = cluster.id() else { continue };
        holders
            .entry((cluster.cluster_set_id(), id))
            .or_default()
            .push(cluster.name.clone());
        if let Some(former) = cluster.claim(FORMER_ID).filter(|former| *former != id) {
            let message = format!("`{ID}` is `{id}`, but `{FORMER_ID}` is `{former}`");
            concerns.push(Concern {
                kind: "conflicting-id",
                policy: None,
                message,
                clusters: vec![cluster.name.clone()],
            });
        }
    }
    for ((set, id), clusters) in holders.into_iter().filter(|(_, holders)| holders.len() > 1) {
        let within = set
            .map(|set| format!(" in the ClusterSet `{set}`"))
            .unwrap_or_default();
        concerns.push(Concern {
            kind: "repeated-id",
            policy: None,
            message: format!("the cluster ID `{id}` repeats{within}"),
            clusters,
        });
    }
    concerns
}
