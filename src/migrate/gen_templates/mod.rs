//! From PolicyGenTemplates to PolicyGenerators that give the same objects. Their PlacementRules are
//! then migrated like any others.

mod convert;
mod patches;
mod plan;
mod proof;

pub use convert::COPIED_CRS;
pub use plan::ConversionSummary;
pub(super) use plan::{Conversion, plan};
