//! The transformers that are built in process. To add one, write its file and list it in `plan.rs`.

mod affix;
mod field_path;
mod item_match;
mod json_patch;
mod merge_patch;
mod namespace;
mod pair_fields;
mod pairs;
mod patch;
mod plan;
mod replacement;
mod replacement_source;
mod replacement_target;
mod transformer;

pub use merge_patch::keeping_identity;
pub(super) use plan::{from_config, from_fields};
