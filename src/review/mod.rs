//! The answers of the commands that review policies. A folder has the name of its command, except
//! `fights`, which both `check` and `dry-run` use.

pub mod check;
pub mod diff;
pub mod dry_run;
pub mod fights;
pub mod preview;
pub mod test;
