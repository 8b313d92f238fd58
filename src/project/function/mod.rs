//! The KRM function: a ResourceList in, a ResourceList out.

mod earlier;
mod generators;
mod host;
mod layout;
mod list;
mod local_config;
mod locate;
mod package;
mod reconcile;
mod render;
mod respelling;
mod run;
mod stored;
mod syntax;
mod tree;
mod withheld;

pub use list::is_resource_list;
pub use run::run;
pub use syntax::name_the_file;
