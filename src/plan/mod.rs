//! What a change does on each cluster.

mod impact;
mod outside;

pub use impact::{Consequence, Impact, impact};
