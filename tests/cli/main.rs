//! Tests that need nothing but this crate.

#[path = "../support/mod.rs"]
mod support;

mod agreement;
mod analysis;
mod base_directory;
mod build;
mod check;
mod codes;
mod diagnostics;
mod diff;
mod docs;
mod dry_run;
mod explain;
mod export;
mod fights;
mod function;
mod go_templates;
mod golden;
mod in_process;
mod init;
mod input;
mod install;
mod limits;
mod migrate;
mod model;
mod objects;
mod one_answer;
mod opaque;
mod partial;
mod plan;
mod plan_property;
mod preview;
mod raw_secrets;
mod releases;
mod repository;
mod revision;
mod round_trip;
mod selectors;
mod sharing;
mod signals;
mod simulation;
mod suite;
mod template_limits;
mod templates;
mod untrusted;
