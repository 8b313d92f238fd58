//! Turns a PolicyGenerator file and plain manifests into Open Cluster Management policies.
//!
//! The command line is the supported interface. `docs/architecture.md` says how these modules fit together.

mod analysis;
pub mod cli;
pub mod config;
pub mod diagnostic;
pub mod diff;
pub mod files;
pub mod fleet;
pub mod generate;
mod interrupt;
pub mod kpt;
pub mod krm;
pub mod kube;
pub mod kustomize;
pub mod manifest;
pub mod migrate;
pub mod ocm;
pub mod patch;
pub mod project;
pub mod secret;
pub mod work;
pub mod yaml;
