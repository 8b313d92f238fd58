//! Whether policies comply on an exported cluster, and what enforcing them would write.
//!
//! [`dry_run`] places and resolves the policies, and gives a [`Verdict`] for each template on each
//! cluster.

mod delivery;
mod dependencies;
mod run;
mod verdict;

pub use run::{dry_run, judge};
pub use verdict::Verdict;
