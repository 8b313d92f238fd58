//! What enforcing does about an object that differs. Follows `checkAndUpdateResource`
//! (config-policy-controller v0.19.0).

use super::server::{ServerEffect, of_value, stored};
use super::template::ObjectComparison;
use crate::api::kube::immutable::immutable_fields;
use crate::api::ocm::configuration_policy::RecreateOption;
use crate::yaml::Node;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Remedy {
    Nothing,
    /// The controller sends the request.
    Update,
    /// The controller deletes the object, and creates it from the template alone.
    Recreate,
    /// The server refuses a change to this field, so nothing is written.
    Refused(&'static str),
}

impl ObjectComparison {
    pub fn remedy(&self, live: &Node, option: RecreateOption) -> Remedy {
        if self.effect == ServerEffect::Unchanged {
            return Remedy::Nothing;
        }
        match (option, self.changed_immutable_field(live)) {
            (RecreateOption::Always, _) | (RecreateOption::IfRequired, Some(_)) => Remedy::Recreate,
            (_, Some(field)) => Remedy::Refused(field),
            (_, None) => Remedy::Update,
        }
    }

    fn changed_immutable_field(&self, live: &Node) -> Option<&'static str> {
        for &path in immutable_fields(live) {
            let at = |object: &Node| path.split('.').fold(object, |node, key| &node[key]).clone();
            let (new, old) = (at(&stored(&self.request, Some(live))), at(live));
            // An object without the field is not as a server gave it.
            if !old.is_null() && of_value(&new, &old) == ServerEffect::Changed {
                return Some(path);
            }
        }
        None
    }
}
