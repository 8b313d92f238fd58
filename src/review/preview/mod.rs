//! What will go wrong once the policies are on their clusters. `check` reports the same.

mod cycle;
mod findings;

pub use cycle::cycle;
pub use findings::{alike, is_followed_by_clusters, on_clusters, on_policies, sentence, subject};
