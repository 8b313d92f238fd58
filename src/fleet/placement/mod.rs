//! Which clusters get which policy, worked out offline by the hub's rules.
//!
//! A [`Hub`] decides each placement for each cluster, a [`Preview`] follows the bindings from there
//! to policies, and [`review()`] looks for what will go wrong. What an inventory cannot settle
//! stays undetermined all the way through.

mod cel;
mod collision;
mod criteria;
mod hub;
mod prepare;
mod preview;
mod ranking;
mod reach;
mod review;
mod route;
mod schedule;
mod scope;
mod verdict;

pub use collision::collisions;
pub use hub::Hub;
pub use prepare::{invalidity, rule_obstacle};
pub use preview::{Preview, check_namespaces};
pub use reach::{Outcome, PolicyReach};
pub use review::{review, review_clusters};
pub use schedule::Schedule;
pub use verdict::Verdict;
