//! The objects of a hub or a managed cluster as a file has them, and what their absence means.
//!
//! An object that an export lacks is missing only if the export covers its kind. Otherwise it may
//! merely not have been exported, and whatever depends on it is undetermined.

mod changed;
mod coverage;
mod gathered;
mod overlay;
mod store;
mod view;

pub use changed::Changed;
pub use coverage::{Coverage, CoveredKind};
pub use gathered::GatheredNamespaces;
pub use overlay::Overlay;
pub use store::Export;
pub use view::{ClusterView, KnownNamespaces, NAMESPACE};
