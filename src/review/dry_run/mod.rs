//! Whether policies comply on an exported cluster, and what enforcing them would write.
//!
//! [`dry_run`] places and resolves the policies, and gives a [`Verdict`] for each template on each
//! cluster.

mod consequences;
mod on_cluster;
mod policy_judge;
mod run;
mod verdict;

pub use run::{dry_run, judge};
pub use verdict::{ConsequenceKind, Verdict};
