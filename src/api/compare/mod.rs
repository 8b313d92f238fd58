//! What differs in meaning between two sets of objects.

mod applied;
mod fields;
mod meaning;
mod objects;

pub use applied::as_applied;
pub use fields::{FieldChange, compare_fields};
pub use objects::{Change, ObjectChange, changed_fields, compare};
