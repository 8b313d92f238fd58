//! What will go wrong once the policies are on their clusters. `check` reports the same.

mod findings;

pub use findings::{alike, is_followed_by_clusters, on_clusters, on_policies, sentence, subject};
