//! From a document to the model. Each written value is checked once, at the level that writes it.
//!
//! A mistake is recorded and skipped, so that later ones are found too.

mod context;
mod dependency;
mod generator;
mod placement;
mod placement_kind;
mod policy;
mod policy_options;
mod sets;
mod target;
mod template_options;
mod template_selector;

pub use generator::resolve;
