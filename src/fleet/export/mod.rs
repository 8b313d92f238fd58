//! Making an export: which kinds the sources need, and asking a server for them.

mod collect;
mod needs;
mod recorder;
mod server;

pub use collect::{Gathered, Request, gather};
pub use needs::Exported;
pub use server::{ApiServer, Listing};
