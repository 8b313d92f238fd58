//! Making an export: what the sources need, asking a server for it, and what is kept of that.

mod collect;
mod keeper;
mod needs;
mod origin;
mod outline;
mod recorder;
mod server;
mod withholding;

pub use collect::{Gathered, Request, gather};
pub use keeper::MAX_BYTES;
pub use needs::Side;
pub use server::{Answer, ApiServer, Failure, Query, Taker};
