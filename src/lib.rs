//! Turns a PolicyGenerator file and plain manifests into Open Cluster Management policies.
//!
//! The command line is the supported interface. The other public modules are so only for the tests
//! and the fuzz targets. `docs/architecture.md` says how the modules fit together.

mod analysis;
pub mod cli;
mod comply;
pub mod config;
pub mod diagnostic;
mod diff;
pub mod export;
mod fight;
pub mod files;
mod fleet;
mod gather;
mod generate;
mod go_regex;
mod interrupt;
mod judge;
mod kpt;
mod krm;
pub mod kube;
pub mod kustomize;
mod manifest;
mod migrate;
pub mod ocm;
pub mod patch;
mod plan;
mod project;
mod resolve;
mod scaffold;
mod secret;
mod suite;
pub mod template;
mod work;
pub mod yaml;
