//! Which clusters get which policy, worked out offline by the hub's rules.
//!
//! `schedule` decides each placement for each cluster, `propagate` follows the bindings from there to policies, and
//! `review` looks for what will go wrong. What an inventory cannot settle stays undetermined all the way through.

mod cel;
mod claims;
mod explain;
mod identity;
mod inventory;
mod prepare;
mod propagate;
mod ranking;
mod review;
mod schedule;

pub use claims::Agent;
pub use identity::keep_to_cluster_set;
pub use inventory::{Cluster, Inventory};
pub use prepare::{rule_obstacle, rule_selector};
pub use propagate::{Outcome, PolicyReach, Preview, check_namespaces};
pub use review::{Concern, review};
pub use schedule::{Hub, Schedule, Verdict};
