//! The PolicyGenerator document: as written (`raw`), then resolved into the `model` that
//! generation works from.

mod allow;
mod merged_rules;
mod misplaced;
mod model;
mod raw;
mod resolve;
pub mod schema;
mod shape;
mod validate;
mod word;

pub use allow::{ALLOW_ANNOTATION, allowed_warnings, warning_named};
pub use merged_rules::{MergedRule, merged_rules};
pub use model::*;
pub use resolve::resolve;
pub use validate::EVERY_CLUSTER_HELP;
