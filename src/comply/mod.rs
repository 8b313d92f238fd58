//! How the ConfigurationPolicy controller compares one template with one live object, and what it
//! sends to make them agree. Its quirks are kept, as they decide what a cluster reports.

mod alike;
mod fields;
mod merge;
mod printed;
mod server;
mod template;
#[cfg(test)]
mod tests;

pub use server::{Effect, stored};
pub use template::{Comparison, Template};
