//! Finding what a repository ships, and loading it. Every command that reads a project does so
//! through [`load`].

mod base;
mod build;
mod changed;
mod expectation;
mod found;
pub mod function;
pub mod init;
mod inputs;
pub mod kpt;
mod kustomization;
mod load;
mod not_followed;
pub mod original;
mod repository;
mod root;
mod roots;
mod scan;
mod settings;
mod settings_file;
mod shipped;
mod suppliers;
mod survey;
mod trace;
mod workspace;

pub use base::kustomization_running;
pub use build::Build;
pub use changed::discover_users;
pub use expectation::{Claim, Clusters, Expectation};
pub use found::{Found, Generator};
pub use inputs::Inputs;
pub use load::{load, load_documents};
pub use not_followed::NotFollowed;
pub use repository::{builds_below, has_kustomization, is_searched, load_all, no_policy};
pub use root::Root;
pub use roots::{Discovery, discover, discover_all};
pub use settings::{OWN_DIRECTORY, SETTINGS_FILE, Settings, repository_boundary};
pub use settings_file::settings_schema;
pub use shipped::Shipped;
pub use suppliers::{Supplier, may_supply, suppliers};
pub use trace::load_traced;
pub use workspace::{Start, Workspace};
