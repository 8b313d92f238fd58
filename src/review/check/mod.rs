//! Findings about what ships. They belong to `check`: generation and `build` refuse none of this.

mod account;
mod across_builds;
mod across_policies;
pub mod age;
mod catalog;
mod objects;
mod on_fleet;
mod operator_groups;
mod outage;
mod placements;
mod references;
mod release;
mod rollout;
mod run;

pub use release::NeededRelease;
pub use run::{Checked, check};
