//! PolicyGenTemplates, as the plugin of the ZTP image builds them. Follows `PolicyBuilder.Build`
//! (openshift-kni/cnf-features-deploy, ea1961c0).

mod document;
mod objects;
mod overlay;
mod sources;

pub use document::{GenTemplate, SourceEntry};
pub use objects::{WrappedPolicy, generate, policies};
pub use sources::{SOURCE_CRS, SourceCrs};
