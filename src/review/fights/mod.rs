//! Enforced templates that undo each other's writes for ever.
//!
//! There are no rules for which templates disagree. Those that demand one object are run on it in
//! turn, by the controller's own comparison, and they fight if the writes do not stop.

mod after_writes;
mod contested;
mod demand;
mod enforcer;
mod overlap;
mod parties;
mod record;
mod rounds;
mod search;
mod shared_object;
mod unknown;

pub use search::FightSearch;
