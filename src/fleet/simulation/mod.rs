//! The objects that the templates on a cluster are about.

pub mod object_name;
pub mod target;
pub mod targets;
