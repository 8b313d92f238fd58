//! From PolicyGenTemplates to PolicyGenerators, and from PlacementRules to Placements, on the same
//! clusters. This plans and proves; the caller writes.
//!
//! Every root is built as it is today. The documents to change are found from those builds, and
//! edited as text. Every root is then built again on the edited text, and must give what it gave
//! before, with each rule translated.

mod edit;
mod fleet_proof;
mod gen_templates;
mod generator;
mod groups;
mod migration;
mod options;
mod pending;
mod plan;
mod proof;
mod rebinding;
mod rule;
mod set_binding;
mod site;
mod steps;
mod unbuilt_uses;
mod units;

pub use gen_templates::{COPIED_CRS, ConversionSummary};
pub use migration::Migration;
pub use options::{Options, Tolerations};
pub use pending::FileChange;
pub use plan::plan;
pub use rule::Caveat;
pub use steps::write;
