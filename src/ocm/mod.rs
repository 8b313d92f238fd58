//! Open Cluster Management's objects.

pub mod api;
pub mod placement_shape;
pub mod vocabulary;
