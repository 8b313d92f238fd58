//! Kubernetes' own rules: objects, names and label selectors.

pub mod glob;
pub mod immutable;
pub mod names;
pub mod object;
pub mod quantity;
pub mod scope;
pub mod selector;
