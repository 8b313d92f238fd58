//! Making an export: what the sources need, asking a server for it, and what is kept of that.

mod clocks;
mod collect;
mod gathered;
mod keeper;
mod needs;
mod origin;
mod outline;
mod recorder;
mod server;
mod withholding;

pub use collect::{Request, gather};
pub use gathered::Gathered;
pub use keeper::MAX_BYTES;
pub use needs::Side;
pub use server::{Answer, ApiServer, Failure, Query, Taker};
