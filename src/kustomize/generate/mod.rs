//! The objects that a kustomization makes rather than lists.

mod data;
mod draft;
mod hash;
mod inputs;
mod policies;

pub(super) use data::{generate_data, generated_secrets};
pub(super) use hash::add_hashes;
pub use policies::is_for_other_plugin;
pub(super) use policies::{RunGenerator, check_config, generate_policies, is_policy_generator};
