//! Which clusters get which policy, worked out offline by the hub's rules.
//!
//! A [`Hub`] decides each placement for each cluster, and [`Routes`] follow the bindings from there
//! to one policy. What an inventory cannot settle stays undetermined all the way through.

mod by_label;
mod cel;
mod criteria;
mod hub;
mod prepare;
mod ranking;
mod route;
mod routes;
mod schedule;
mod scope;
mod verdict;

pub use hub::Hub;
pub use prepare::{invalidity, rule_obstacle};
pub use route::Name;
pub(super) use route::{Route, by_policy};
pub use routes::{Obstacle, Placing, Routes};
pub use schedule::Schedule;
pub use verdict::Verdict;
