//! A repository's own tests: a golden file for each build, and what the team expects of policies.

mod digests;
mod expectations;
pub mod golden;
mod received;

pub use expectations::{Miss, Scope, check_expectations, is_about};
