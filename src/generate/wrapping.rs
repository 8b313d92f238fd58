//! The ways in which a manifest's object gets into a Policy.

use crate::api::ocm::api::{CONSTRAINT_GROUP, POLICY_GROUP};
use crate::generate::config::PolicyOptions;
use crate::generate::manifest;
use crate::yaml::Node;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wrapping {
    /// The text of `object-templates-raw`, which gets a ConfigurationPolicy of its own.
    Raw,
    /// An OCM policy, such as an OperatorPolicy, which is a template as it is.
    Direct,
    /// A Gatekeeper constraint or ConstraintTemplate that is a template as it is.
    Gatekeeper,
    /// An object template in a ConfigurationPolicy.
    Object,
}

impl Wrapping {
    pub fn of(object: &Node, options: &PolicyOptions) -> Self {
        let is_gatekeeper = object.group() == CONSTRAINT_GROUP
            || object.is_a("templates.gatekeeper.sh", "ConstraintTemplate");
        if manifest::is_raw(object) {
            Self::Raw
        } else if object.group() == POLICY_GROUP && object.object_kind().ends_with("Policy") {
            Self::Direct
        } else if is_gatekeeper && !options.inform_gatekeeper {
            Self::Gatekeeper
        } else {
            Self::Object
        }
    }
}
