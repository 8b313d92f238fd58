//! What differs in meaning between two sets of objects.

mod fields;
mod meaning;
mod objects;

pub use fields::FieldChange;
pub use objects::{Change, ObjectChange, compare};
