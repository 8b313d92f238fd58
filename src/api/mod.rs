//! One Kubernetes or OCM object by itself: its fields, what a server refuses of it, its secrets, and
//! how two versions of it differ. Nothing here knows a file or a cluster.

pub(crate) mod actions;
pub(crate) mod admission;
pub(crate) mod compare;
pub(crate) mod go_regex;
pub mod kube;
pub mod ocm;
pub mod schema;
pub(crate) mod secret;
