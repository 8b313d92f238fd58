//! Kustomizations: a common subset is built in process, and everything else by the real program.

mod builder;
mod complaint;
mod entry;
mod fields;
mod file;
mod graph;
mod order;
mod patches;
mod program;
mod references;
pub mod relay;
mod resource;
mod settings;
mod shape;
mod stop;

pub use builder::{Builder, Purpose};
pub use entry::{find_file, is_file_name};
pub use graph::{Config, Graph, Listing, Role, Target};
pub use order::sort_like_kustomize;
pub use program::{PLUGIN_PATH, Program};
pub use resource::{Id, Origin, as_output, keeping_identity};
pub use settings::Settings;
pub use stop::{Reason, Stop};
