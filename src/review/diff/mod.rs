//! What a change does on each cluster: what it deletes, breaks and changes there.
//!
//! Each policy is resolved before and after for each cluster, which gives a `Situation`. That, and
//! what becomes of its dependencies, gives `Effect`s. Clusters with the same effects are then
//! listed together.

mod breakage;
mod builds;
mod content;
mod deletion;
mod effect;
mod hub_edit;
mod hub_only;
mod indirect_effects;
mod kept_fields;
mod not_applied;
mod not_compared;
mod on_cluster;
mod other_builds;
mod planner;
mod repository;
mod repository_version;
mod settings;
mod situation;
mod snapshots;
mod waiting;
mod writes;

pub use builds::Change;
pub use effect::{Detail, EffectGroup, EffectKind, PolicyPlan};
pub use planner::{Plan, plan};
pub use repository::compare_repositories;
pub use settings::doubts_of_settings;
