//! Finding what a repository ships, and loading it. Every command that reads a project does so
//! through [`load`].

mod base;
mod build;
mod load;
pub mod original;
mod roots;
mod shipment;
mod shipped;
mod survey;
mod trace;
mod workspace;

pub use base::kustomization_running;
pub use load::{load, load_documents};
pub use roots::{Found, Generator, discover, repository_of};
pub use shipment::{Shipment, ship};
pub use shipped::{Build, Root, Shipped};
pub use trace::load_traced;
pub use workspace::{Start, Workspace};
