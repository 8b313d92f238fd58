//! Findings about what ships. They belong to `check`: generation and `build` refuse none of this.

mod check;
mod collisions;
mod crd;
mod fights;
mod go_templates;
mod hub_objects;
mod kinds;
mod managed_objects;
mod placements;
mod references;
mod silencing;
mod templates;

pub use check::check;
pub use go_templates::Fleet;
pub use hub_objects::refusals;
pub use templates::refusal;
