//! What each cluster holds. Nothing here knows a repository.

pub(crate) mod controller;
pub(crate) mod delivery;
pub(crate) mod export;
pub(crate) mod per_cluster;
pub(crate) mod placement;
pub mod snapshot;
