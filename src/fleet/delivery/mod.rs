//! A Policy as one cluster receives it: resolved by the hub, and then by the cluster.
//!
//! A [`Resolver`] holds one policy, parsed once, and gives a [`Received`] for each cluster.
//! A [`Replica`] says what that means, and [`Findings`] turns it into diagnostics at the lines that
//! the user wrote.

mod entry;
mod findings;
mod hub;
pub mod kept;
mod managed;
mod plain;
mod reads;
mod received;
mod replica;
mod resolver;
mod selection;
mod shared;
mod source_map;

pub use findings::{Findings, merge};
pub use hub::{disables_templates, mentions};
pub use plain::{ENTRY_FIELDS, fitted};
pub use reads::cluster_reads;
pub use received::{Entry, Managed, Received, ReceivedTemplate, is_unresolved, is_unresolved_text};
pub use replica::{Replica, ReplicaTemplate, is_enforced};
pub use resolver::{Resolver, Surroundings};
pub use selection::{matching, missed, namespaces};
