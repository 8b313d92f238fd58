//! A managed cluster, indexed for the many selectors that it meets.

use rustc_hash::FxHashMap;

use crate::api::ocm::api::name_span;
use crate::api::ocm::cluster::ManagedCluster;
use crate::api::ocm::taint::Taint;
use crate::diagnostic::Span;
use crate::yaml::{Node, Text};

pub const ID_CLAIM: &str = "cluster.clusterset.k8s.io";
pub const FORMER_ID_CLAIM: &str = "id.k8s.io";
pub const CLUSTER_SET_ID_CLAIM: &str = "clusterset.k8s.io";

#[derive(Clone)]
pub struct Cluster {
    pub name: Text,
    pub object: Node,
    labels: FxHashMap<Text, Text>,
    claims: FxHashMap<Text, Text>,
    pub taints: Vec<Taint>,
    pub is_deleting: bool,
    pub is_accepted: bool,
    /// Whether only the other side of a change has it.
    pub is_absent: bool,
}

impl Cluster {
    pub fn new(written: ManagedCluster) -> Self {
        let object = written.with_text_values();
        let view = ManagedCluster(&object);
        let labels = object.labels().entries().iter();
        Self {
            name: object.name().into(),
            labels: labels
                .map(|label| (label.key.clone(), label.value.text().into()))
                .collect(),
            claims: view
                .claims()
                .map(|claim| (claim.name.into(), claim.value.text().into()))
                .collect(),
            taints: view.taints().collect(),
            is_deleting: view.is_deleting(),
            is_accepted: view.is_accepted(),
            is_absent: false,
            object,
        }
    }

    /// What holds its position on the side of a change that lacks it. No placement selects that.
    pub fn as_absent(&self) -> Self {
        Self {
            is_deleting: true,
            is_absent: true,
            ..self.clone()
        }
    }

    /// Whether both have the same labels, claims, taints and conditions.
    pub fn is_like(&self, other: &Self) -> bool {
        let [own, theirs] = [self, other].map(|it| {
            let conditions = it.view().conditions().map(|it| (it.kind(), it.status()));
            (
                &it.object["spec"],
                it.is_deleting,
                Vec::from_iter(conditions),
            )
        });
        self.labels == other.labels && self.claims == other.claims && own == theirs
    }

    pub fn view(&self) -> ManagedCluster<'_> {
        ManagedCluster(&self.object)
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.labels.get(key).map(Text::as_str)
    }

    pub fn labels(&self) -> impl Iterator<Item = (&str, &str)> {
        self.labels.iter().map(|(key, value)| (&**key, &**value))
    }

    pub fn claim(&self, name: &str) -> Option<&str> {
        self.claims.get(name).map(Text::as_str)
    }

    pub fn id(&self) -> Option<&str> {
        self.claim(ID_CLAIM).or(self.claim(FORMER_ID_CLAIM))
    }

    /// The ID of its ClusterSet, which has nothing to do with ManagedClusterSets.
    pub fn cluster_set_id(&self) -> Option<&str> {
        self.claim(CLUSTER_SET_ID_CLAIM)
    }

    /// Where a claim's value is written, or else where the cluster is named.
    pub fn claim_span(&self, name: &str) -> Span {
        let claims = self.view().claims().filter(|claim| claim.name == name);
        let written = claims.last().map_or(Span::NONE, |claim| claim.value.span);
        written.or(name_span(&self.object))
    }

    /// The index of a cluster among some that are sorted by name.
    pub fn position(clusters: &[Cluster], name: &str) -> Option<usize> {
        clusters
            .binary_search_by(|cluster| cluster.name.as_str().cmp(name))
            .ok()
    }
}
