//! Findings about what ships. They belong to `check`: generation and `build` refuse none of this.

mod collisions;
mod on_fleet;
mod placements;
mod references;
mod run;
mod together;

pub use run::check;
