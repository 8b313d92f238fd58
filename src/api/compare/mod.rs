//! What differs in meaning between two sets of objects.

mod fields;
mod meaning;
mod objects;

pub use fields::{FieldChange, compare_fields};
pub use objects::{Change, ObjectChange, changed_fields, compare};
