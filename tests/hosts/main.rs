//! Tests with the real kustomize, kubectl, kpt, Helm, Argo CD, pre-commit and API server. A missing
//! program is a failure.

#[path = "../support/mod.rs"]
mod support;

mod action;
mod action_checkouts;
mod action_runner;
mod api_server;
mod argocd;
mod argocd_client;
mod argocd_pod;
mod argocd_recipe;
mod compiling;
mod corners;
mod differential;
mod export;
mod git;
mod handed_over;
mod kpt;
mod kpt_builds;
mod kustomize;
mod migration;
mod pre_commit;
mod random_edits;
mod random_objects;
mod random_repositories;
mod random_settings;
mod random_trees;
mod secrets;
mod server;
mod suites;
mod untrusted;
