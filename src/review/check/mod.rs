//! Findings about what ships. They belong to `check`: generation and `build` refuse none of this.

mod collisions;
mod fights;
mod go_templates;
mod hub_objects;
mod placements;
mod references;
mod run;

pub use go_templates::Fleet;
pub use hub_objects::refusals;
pub use run::check;
