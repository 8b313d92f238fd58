//! What each cluster holds. Nothing here knows a repository.
//!
//! A [`Fleet`] is one build's objects on a [`snapshot::Snapshot`] of the hub and its clusters. Every
//! command asks it where a policy goes, and for the [`delivery::Replica`] that a cluster gets.

mod audience;
mod collision;
pub(crate) mod compliance;
pub(crate) mod controller;
pub(crate) mod delivery;
pub(crate) mod dependencies;
pub(crate) mod export;
mod known;
mod model;
pub(crate) mod per_cluster;
pub(crate) mod placement;
mod reach;
pub(crate) mod simulation;
pub mod snapshot;
mod template_findings;

pub(crate) use audience::Audience;
pub(crate) use collision::Collision;
pub(crate) use known::{Known, Undetermined};
pub(crate) use model::{Fleet, FleetOptions, check_namespaces};
pub(crate) use reach::{Mode, PolicyReach, TemplateStatus};
pub use template_findings::{Doubt, NO_EXAMINER, template_findings};
