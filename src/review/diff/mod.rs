//! What a change does on each cluster: what it deletes, breaks and changes there.
//!
//! Each policy is resolved before and after for each cluster. What the hub sends otherwise, and a
//! run of the cluster's controllers, give `Effect`s. Clusters with the same effects are then listed
//! together.

mod breakage;
mod builds;
mod clusters;
mod content;
mod effect;
mod hub_edit;
mod hub_only;
mod kept_fields;
mod not_applied;
mod not_compared;
mod on_cluster;
mod other_builds;
mod planner;
mod repository;
mod repository_version;
mod run_effects;
mod settings;
mod situation;
mod snapshots;

pub use builds::Change;
pub use effect::{Detail, EffectGroup, EffectKind, PolicyPlan};
pub use planner::{Plan, plan};
pub use repository::compare_repositories;
pub use settings::doubts_of_settings;
