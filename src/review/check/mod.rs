//! Findings about what ships. They belong to `check`: generation and `build` refuse none of this.

mod account;
mod across_builds;
mod across_policies;
mod catalog;
pub mod earlier;
mod objects;
mod on_fleet;
mod operator_groups;
mod outage;
mod placements;
mod references;
mod release;
mod run;

pub use release::NeededRelease;
pub use run::{Checked, check};
