//! What the hub's API server, or a managed cluster's, refuses of one object.

pub mod built_in;
mod crd;
pub mod hub;
pub mod kinds;
pub mod managed_objects;
pub mod operator_policy;
pub mod templates;
pub mod writes;
