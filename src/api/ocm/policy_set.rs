//! A PolicySet.

use super::api::POLICY_GROUP;
use crate::yaml::Node;

#[derive(Clone, Copy)]
pub struct PolicySet<'a>(pub &'a Node);

impl<'a> PolicySet<'a> {
    pub fn of(object: &'a Node) -> Option<Self> {
        object
            .is_a(POLICY_GROUP, "PolicySet")
            .then_some(Self(object))
    }

    /// The names of its policies, which are in its own namespace.
    pub fn members(self) -> &'a [Node] {
        self.0["spec"]["policies"].items()
    }

    /// The clusters on which the set does not place this member.
    pub fn exclusions(self, member: &str) -> impl Iterator<Item = &'a str> {
        let entries = self.0["spec"]["exclusions"].items().iter();
        let own = entries.filter(move |entry| entry["policyName"].text() == member);
        own.flat_map(|entry| entry["clusterNames"].items())
            .map(Node::text)
    }
}
