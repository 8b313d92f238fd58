//! Typed views of Open Cluster Management's objects, and the hub's rules about them.
//!
//! A view borrows a node, so every value keeps its position. A missing or malformed field reads as
//! empty, except where that would make a placement select more: there it is an error.

pub mod action;
pub mod api;
pub mod binding;
pub mod borrowed;
pub mod cluster;
pub mod cluster_claim;
pub mod cluster_set;
pub mod configuration_policy;
pub mod dependency;
pub mod namespace_selector;
pub mod placement;
pub mod placement_rule;
pub mod placement_shape;
pub mod policy;
pub mod policy_set;
pub mod prioritizer;
pub mod release;
pub mod schema;
pub mod selector;
pub mod suspect;
pub mod taint;
pub mod vocabulary;
