//! Making a repository of policies from a directory of manifests.

mod layout;
mod manifests;

pub use layout::{FILE_NAMES, Scaffold};
pub use manifests::{FoundManifest, manifests_in};
