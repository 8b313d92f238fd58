//! The schemas of kinds, and holding an object against one.
//!
//! Every schema is a tree in the form of a CRD's `openAPIV3Schema`, whether it comes from a CRD, from
//! the table of built-in kinds, or from `api::ocm::schema`.

mod collections;
mod defaults;
mod definition;
mod model;
mod scalars;
pub mod table;
mod unknown_fields;
mod walker;

pub use defaults::{with_defaults, without_empty_fields};
pub use definition::Definition;
pub use model::{Schema, build};
pub use unknown_fields::is_slip;
pub use walker::{Required, Rules, problems};
