//! Typed views of Open Cluster Management's objects, and the hub's rules about them.
//!
//! A view borrows a node, so every value keeps its position. A missing or malformed field reads as empty.

pub mod action;
pub mod api;
pub mod binding;
pub mod configuration_policy;
pub mod dependency;
pub mod placement_shape;
pub mod policy;
pub mod policy_set;
pub mod schema;
pub mod vocabulary;
