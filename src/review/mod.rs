//! The answers of the commands that review policies. A folder has the name of its command, except
//! `fights` and `sharing`, which several use.

pub mod check;
pub mod diff;
pub mod dry_run;
pub mod fights;
pub mod preview;
pub mod sharing;
pub mod test;
