//! How a policy gets to a cluster, apart from what is in it.

use crate::api::ocm::action::Action;
use crate::api::ocm::policy::{Policy, Template};
use crate::fleet::placement::{Outcome, PolicyReach};
use crate::fleet::snapshot::Cluster;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Arrival {
    pub may_be_absent: bool,
    /// `None` if that is not known.
    pub is_enforced_by_binding: Option<bool>,
}

impl Arrival {
    /// For certain, and with the policy's own action.
    pub const PLAIN: Self = Self {
        may_be_absent: false,
        is_enforced_by_binding: Some(false),
    };

    /// `None` if the cluster at `index` does not get the policy.
    pub fn of(reach: &PolicyReach, clusters: &[Cluster], index: usize) -> Option<Self> {
        if reach.outcomes[index] == Outcome::Absent {
            return None;
        }
        Some(Self {
            may_be_absent: reach.outcomes[index] == Outcome::Undetermined,
            is_enforced_by_binding: reach.is_enforced_by_binding(clusters, index),
        })
    }

    /// Whether the cluster enforces a template of the policy, if that is known.
    pub fn enforces(self, template: Template, policy: Policy) -> Option<bool> {
        if template.stated_action().text().contains("{{") {
            return None;
        }
        let own = template.is_enforced_under(policy.action());
        let overridden = template.is_enforced_under(Some(Action::Enforce));
        match self.is_enforced_by_binding {
            Some(true) => Some(overridden),
            None if own != overridden => None,
            _ => Some(own),
        }
    }
}
