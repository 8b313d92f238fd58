//! What the hub's API server, or a managed cluster's, refuses of one object.

pub mod crd;
pub mod hub;
pub mod kinds;
mod managed_objects;
pub mod templates;
