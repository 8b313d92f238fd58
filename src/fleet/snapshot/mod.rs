//! The objects of a hub or a managed cluster as a file has them, and what their absence means.
//!
//! An object that an export lacks is missing only if the export covers it. Otherwise it may
//! merely not have been exported, and whatever depends on it is undetermined.

mod changed;
mod claims;
mod cluster;
mod cluster_ids;
mod coverage;
mod export;
mod extent;
mod gathered;
mod hub_and_spokes;
mod inventory;
pub mod marks;
mod overlay;
mod spoke;
mod unexported;
mod view;

pub use changed::Changed;
pub use claims::Agent;
pub use cluster::Cluster;
pub use cluster_ids::{check_ids, keep_to_cluster_set};
pub use coverage::{Coverage, CoveredKind, Origin};
pub use export::Export;
pub use extent::Extent;
pub use gathered::GatheredNamespaces;
pub use hub_and_spokes::Snapshot;
pub use inventory::Inventory;
pub use overlay::Overlay;
pub use spoke::{Spoke, SpokeObjects};
pub use unexported::Unexported;
pub use view::{CRD, ClusterView, KnownNamespaces, NAMESPACE};
