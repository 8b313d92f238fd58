//! What differs in meaning between two sets of objects, and what that does to the fleet.

mod fields;
mod impact;
mod meaning;
mod objects;
mod outside;

pub use fields::FieldChange;
pub use impact::{Consequence, Impact, impact};
pub use objects::{Change, ObjectChange, compare};
