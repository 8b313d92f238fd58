//! Open Cluster Management's objects.

pub mod placement_shape;
