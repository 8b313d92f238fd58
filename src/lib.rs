//! Turns a PolicyGenerator file and plain manifests into Open Cluster Management policies.
//!
//! The command line is the supported interface. The other public modules are so only for the tests
//! and the fuzz targets. `docs/architecture.md` says how the modules fit together.

pub mod api;
pub mod cli;
pub mod diagnostic;
pub mod files;
pub mod fleet;
pub mod generate;
pub mod kustomize;
mod migrate;
mod project;
mod review;
pub mod template;
mod work;
pub mod yaml;
