//! Checks of cluster IDs and ClusterSet IDs, which are claims.

use std::collections::BTreeMap;

use super::cluster::{CLUSTER_SET_ID_CLAIM, Cluster, FORMER_ID_CLAIM, ID_CLAIM};
use crate::diagnostic::{Code, Diagnostic, Report, Span, closest};

/// The indexes of a ClusterSet's members, each of which must have an ID.
pub fn keep_to_cluster_set(clusters: &[Cluster], id: &str, report: &mut Report) -> Vec<usize> {
    let mut members = Vec::new();
    for (index, cluster) in clusters.iter().enumerate() {
        if cluster.cluster_set_id() != Some(id) {
            continue;
        }
        members.push(index);
        if cluster.id().is_none() {
            let name = &cluster.name;
            let message = format!("`{name}` is in the ClusterSet `{id}`, but has no cluster ID");
            let error = Code::InvalidInventory.at(cluster.object.span, message);
            report.push(error.help(format!("give it the claim or property `{ID_CLAIM}`")));
        }
    }
    if members.is_empty() {
        let message = format!("no cluster claims `{CLUSTER_SET_ID_CLAIM}` to be `{id}`");
        let help = match closest(id, clusters.iter().filter_map(Cluster::cluster_set_id)) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "`preview` without this option lists the IDs".into(),
        };
        report.push(Code::InvalidInventory.at(Span::NONE, message).help(help));
    }
    members
}

/// Clusters whose two ID claims disagree, and IDs that repeat within a ClusterSet.
pub fn check_ids<'a>(clusters: impl Iterator<Item = &'a Cluster>) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    let mut holders: BTreeMap<_, Vec<&Cluster>> = BTreeMap::new();
    for cluster in clusters {
        if let Some(id) = cluster.id() {
            let key = (cluster.cluster_set_id(), id);
            holders.entry(key).or_default().push(cluster);
            findings.extend(conflicting_id(cluster, id));
        }
    }
    for ((set, id), clusters) in holders {
        findings.extend(repeated_id(set, id, &clusters));
    }
    findings
}

fn conflicting_id(cluster: &Cluster, id: &str) -> Option<Diagnostic> {
    let former = cluster.claim(FORMER_ID_CLAIM)?;
    if former == id {
        return None;
    }
    let message = format!("`{ID_CLAIM}` is `{id}`, but `{FORMER_ID_CLAIM}` is `{former}`");
    let finding = Code::ConflictingId
        .at(cluster.claim_span(ID_CLAIM), message)
        .related(cluster.claim_span(FORMER_ID_CLAIM), "the other ID")
        .help("give both claims one value on the cluster")
        .on_clusters(vec![cluster.name.clone()]);
    Some(finding)
}

fn repeated_id(set: Option<&str>, id: &str, holders: &[&Cluster]) -> Option<Diagnostic> {
    let [first, second, ..] = holders else {
        return None;
    };
    let message = match set {
        Some(set) => format!("the cluster ID `{id}` repeats in the ClusterSet `{set}`"),
        None => format!("the cluster ID `{id}` repeats"),
    };
    let finding = Code::RepeatedId
        .at(id_span(second), message)
        .related(id_span(first), format!("`{}` has it too", first.name))
        .help("give each cluster an ID of its own")
        .on_clusters(holders.iter().map(|holder| holder.name.clone()).collect());
    Some(finding)
}

fn id_span(cluster: &Cluster) -> Span {
    match cluster.claim(ID_CLAIM) {
        Some(_) => cluster.claim_span(ID_CLAIM),
        None => cluster.claim_span(FORMER_ID_CLAIM),
    }
}
