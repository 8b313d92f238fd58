//! A Policy as one cluster receives it: resolved by the hub, and then by the cluster.
//!
//! A [`Resolver`] holds one policy, parsed once, and gives a [`Received`] for each cluster.
//! [`Findings`] turns those into diagnostics at the lines that the user wrote.

mod actions;
mod arrival;
mod entry;
mod findings;
mod hub;
pub mod kept;
mod managed;
mod plain;
mod reads;
mod received;
mod resolver;
mod selection;
mod shared;
mod source_map;
mod survey;

pub use actions::follow_actions;
pub use arrival::Arrival;
pub use findings::{Findings, merge};
pub use hub::mentions;
pub use reads::cluster_reads;
pub use received::{Entry, Managed, Received, ReceivedTemplate, is_unresolved};
pub use resolver::{Resolver, Surroundings};
pub use selection::{matching, missed, namespaces};
pub use survey::{Doubt, Exports, survey};
