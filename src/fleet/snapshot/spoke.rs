//! The export of a managed cluster.

use std::sync::Arc;

use super::{Coverage, Export};
use crate::api::ocm::api::CLUSTER_GROUP;
use crate::diagnostic::Report;
use crate::yaml::{Node, Text};

#[derive(Clone)]
pub enum Spoke {
    Held(Arc<Export>),
    /// One of so many that each is read whenever it is needed.
    ReadAgain(Arc<dyn Fn() -> Export + Send + Sync>),
}

impl Spoke {
    pub fn export(&self) -> Arc<Export> {
        match self {
            Self::Held(export) => export.clone(),
            Self::ReadAgain(read) => Arc::new(read()),
        }
    }
}

/// An export before it is indexed.
pub struct SpokeObjects {
    pub objects: Vec<Node>,
    pub coverage: Coverage,
}

const CLAIM_KINDS: [(&str, &str); 2] = [
    (CLUSTER_GROUP, "ClusterClaim"),
    ("about.k8s.io", "ClusterProperty"),
];

impl SpokeObjects {
    /// Reads objects whose lists have been expanded.
    pub fn new(mut objects: Vec<Node>, report: &mut Report) -> Self {
        let coverage = Coverage::extract(&mut objects, report);
        Self { objects, coverage }
    }

    /// `None` if it was made for other objects, and does not have all of the cluster's claims.
    pub fn claims(&self) -> Option<Vec<Node>> {
        let is_claim = |object: &&Node| CLAIM_KINDS.iter().any(|it| it.1 == object.object_kind());
        if CLAIM_KINDS
            .iter()
            .any(|(group, kind)| self.coverage.part_of(group, kind).is_some())
        {
            return None;
        }
        let claims = Vec::from_iter(self.objects.iter().filter(is_claim).cloned());
        let is_blank = self.objects.is_empty() && self.coverage.is_empty();
        let is_covered = CLAIM_KINDS
            .iter()
            .any(|(group, kind)| self.coverage.names(group, kind));
        (is_blank || is_covered || !claims.is_empty()).then_some(claims)
    }

    pub fn into_export(self, cluster: &Text) -> Export {
        let mut export = Export::new("the cluster's export", &self.objects, self.coverage);
        export.cluster = Some(cluster.clone());
        export
    }
}
