//! Tests with the real kustomize, kubectl, kpt, Helm and API server. A missing program is a
//! failure.

#[path = "../support/mod.rs"]
mod support;

mod api_server;
mod differential;
mod kpt;
mod kustomize;
mod migration;
mod random_objects;
mod secrets;
mod random_settings;
mod random_trees;
mod suites;
