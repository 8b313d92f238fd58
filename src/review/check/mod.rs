//! Findings about what ships. They belong to `check`: generation and `build` refuse none of this.

mod across_builds;
mod across_policies;
mod on_fleet;
mod placements;
mod references;
mod run;

pub use run::check;
