//! What the user asks of a migration.

use std::path::PathBuf;

use crate::fleet::snapshot::Inventory;
use crate::yaml::Node;

/// Which taints the new Placements tolerate. A rule ignores them all.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Tolerations {
    /// Every taint, which keeps each policy on exactly its clusters
    All,
    /// Only `unavailable` and `unreachable`, in files that the Go generator v1.19.0 also reads
    Standard,
}

pub struct Options<'a> {
    pub tolerations: Tolerations,
    /// A fleet on which to prove that nothing moves.
    pub inventory: Option<&'a Inventory>,
    /// The files that the inventory came from, resolved.
    pub exports: &'a [PathBuf],
    pub now: Option<jiff::Timestamp>,
}

impl Options<'_> {
    /// What the hub holds beside its clusters, as far as that is known.
    pub(super) fn on_hub(&self) -> &[Node] {
        self.inventory.map_or(&[], |inventory| &inventory.objects)
    }
}
