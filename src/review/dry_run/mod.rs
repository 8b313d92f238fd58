//! Whether policies comply on an exported cluster, and what enforcing them would write.
//!
//! [`dry_run`] places and resolves the policies, and gives a [`Verdict`] for each template on each
//! cluster.

mod delivery;
mod dependencies;
mod entry;
mod object;
mod run;
mod secret_fields;
mod template;
mod verdict;
mod withheld;

pub use run::{dry_run, judge};
pub use verdict::{Compliance, Related, ShownObject, Verb, Verdict, Write};
