//! The PolicyGenerator document: as written ([`raw`]), then resolved into the [`model`] that
//! generation works from.

mod merged_rules;
mod misplaced;
mod model;
mod options;
mod placement;
pub mod raw;
mod resolve;
pub mod schema;
mod sets;
mod shape;
mod validate;
mod word;

pub use merged_rules::{MergedRule, merged_rules};
pub use model::*;
pub use resolve::{ALLOW_ANNOTATION, allowed_warnings, resolve};
pub use sets::EVERY_CLUSTER_HELP;
