//! How the ConfigurationPolicy controller compares one template with one live object, and what it
//! sends to make them agree. Its quirks are kept, as they decide what a cluster reports.

mod alike;
mod difference;
mod fields;
mod merge;
mod printed;
mod remedy;
mod server;
mod template;
#[cfg(test)]
mod tests;
mod unclaimed;
mod validation;

pub use difference::differing_field;
pub use remedy::Remedy;
pub use server::{ServerEffect, stored, without_zero_values};
pub use template::{Capacity, ObjectComparison, WantedObject};
pub use validation::{effect_by_schema, refusal_of_creation, refusal_of_update};
