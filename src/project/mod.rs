//! Finding and loading what a repository ships.

pub mod build;
pub mod original;
mod scan;

pub use scan::{Found, Project};
