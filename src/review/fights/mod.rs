//! Enforced templates that undo each other's writes for ever.
//!
//! There are no rules for which templates disagree. Those that claim one object are run on it in
//! turn, by the controller's own comparison, and they fight if the writes do not stop.

mod aftermath;
mod audience;
mod bout;
mod claim;
mod contender;
mod contest;
mod overlap;
mod parties;
mod search;
mod tally;
mod unknown;

pub use audience::audiences;
pub use search::Search;
