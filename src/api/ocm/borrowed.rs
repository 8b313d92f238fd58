//! What one build takes from the others that go to its hub.

use crate::api::kube::object::Identity;
use crate::yaml::Node;

#[derive(Clone, Default, PartialEq)]
pub struct Borrowed {
    /// They lose to the build's own objects, and win over the hub's export.
    pub objects: Vec<Node>,
    /// The objects that other builds supply, but not in one known version, each with the reason.
    pub undetermined: Vec<(Identity, String)>,
}

impl Borrowed {
    pub const NOTHING: &Self = &Self {
        objects: Vec::new(),
        undetermined: Vec::new(),
    };
}

/// Whether it is of a kind that holds values for hub templates.
pub fn is_value(object: &Node) -> bool {
    object.is_a("", "ConfigMap") || object.is_a("", "Secret")
}
