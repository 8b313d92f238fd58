//! Tests with the real kustomize, kubectl, kpt, Helm and API server. A missing program is a
//! failure.

#[path = "../support/mod.rs"]
mod support;

mod api_server;
mod corners;
mod differential;
mod export;
mod kpt;
mod kpt_builds;
mod kustomize;
mod migration;
mod random_objects;
mod random_settings;
mod random_trees;
mod secrets;
mod server;
mod suites;
