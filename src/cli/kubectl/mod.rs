//! Reading a cluster through the user's own `kubectl` or `oc`, which knows how to reach it.

mod discovery;
mod objects;
mod program;
mod requests;

pub use discovery::Kubectl;
pub use program::Program;
