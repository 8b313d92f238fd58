//! Strategic merge patches and JSON patches, with kustomize's results.

#[rustfmt::skip]
mod builtin;
mod directive;
mod field;
mod json;
mod keyed_list;
mod merge;
mod notes;
mod schema;
mod series;
mod through_json;

pub use json::{apply_operations, is_operation};
pub use merge::merge;
pub use notes::SchemaUse;
pub use schema::CustomSchema;
pub use series::apply_series;
pub use through_json::through_json;
