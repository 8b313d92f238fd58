//! What a server has answered, and the export that is written of it.

use std::collections::{BTreeMap, BTreeSet};

use super::keeper::AskedByKind;
use super::server::{GroupAndKind, Query};
use crate::api::kube::object::Identity;
use crate::api::ocm::cluster::ManagedCluster;
use crate::fleet::snapshot::marks::{FROM_SOURCES, LABELS_FROM_SOURCES};
use crate::fleet::snapshot::{Coverage, CoveredKind, Extent, Origin};
use crate::work;
use crate::yaml::{self, Node, Text};

#[derive(Default)]
pub struct Gathered {
    pub origin: Origin,
    /// The extent of each is what has been answered.
    pub(super) kinds: BTreeMap<GroupAndKind, CoveredKind>,
    pub(super) asked: AskedByKind,
    /// These are not among `asked`, so that what lies within them is asked for by itself.
    pub(super) failed: BTreeSet<Query>,
    pub(super) objects: BTreeMap<(GroupAndKind, Identity, Text), Node>,
    /// Why some or all of what is needed of a kind is not covered.
    pub not_covered: BTreeMap<GroupAndKind, String>,
    pub is_too_large: bool,
    pub(super) has_answers: bool,
    pub(super) last_refusal: Option<String>,
}

impl Gathered {
    pub(super) fn coverage(&self) -> Coverage {
        let sorted = |kind: &CoveredKind| {
            let mut kind = kind.clone();
            kind.versions.iter_mut().for_each(|it| it.sort());
            if !kind.is_served() {
                kind.only = Extent::whole();
            }
            kind
        };
        Coverage::of(self.kinds.values().map(sorted))
    }

    /// Why some or all of what is needed of a kind is not covered, if that is so.
    pub fn lack_of(&self, group: &str, kind: &str) -> Option<&String> {
        self.not_covered.get(&(group.into(), kind.into()))
    }

    /// The reason for one, if every request for objects was refused.
    pub fn refusal_of_all(&self) -> Option<&str> {
        self.last_refusal.as_deref().filter(|_| !self.has_answers)
    }

    pub fn count(&self) -> usize {
        self.objects.len()
    }

    /// Marks the objects that `is_supplied` finds in the sources, whose ManagedClusters are `clusters`.
    pub fn mark_supplied(&mut self, is_supplied: impl Fn(&Node) -> bool, clusters: &[&Node]) {
        let mut labels: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for cluster in clusters {
            labels
                .entry(cluster.name())
                .or_default()
                .extend(cluster.labels().entries().iter().map(|it| it.key.as_str()));
        }
        for object in self.objects.values_mut().filter(|it| is_supplied(it)) {
            *object = object.with_annotation(FROM_SOURCES, "true");
            if let Some(keys) = ManagedCluster::of(object).and(labels.get(object.name())) {
                *object = object.with_annotation(
                    LABELS_FROM_SOURCES,
                    Vec::from_iter(keys.iter().copied()).join(","),
                );
            }
        }
    }

    /// The export as a stream of YAML.
    pub fn text(&self) -> String {
        let [first, last] = self.coverage().documents(&self.origin);
        let mut documents = vec![first];
        documents.extend(self.objects.values().cloned().chain([last]));
        work::in_chunks(&documents, yaml::emit_document).concat()
    }
}
