//! A PlacementBinding.

use super::action::Action;
use super::api::{POLICY_GROUP, PlacementKey, PlacementKind};
use super::policy_set::PolicySet;
use crate::yaml::Node;

#[derive(Clone, Copy)]
pub struct Binding<'a>(pub &'a Node);

/// What a binding places, by its name in the binding's namespace.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Policy(&'a Node),
    Set(&'a Node),
}

impl<'a> Binding<'a> {
    pub fn of(object: &'a Node) -> Option<Self> {
        object
            .is_a(POLICY_GROUP, "PlacementBinding")
            .then_some(Self(object))
    }

    pub fn placement_ref(self) -> &'a Node {
        &self.0["placementRef"]
    }

    /// The placement that it refers to, if the group and the kind belong together, as
    /// `HasValidPlacementRef` (governance-policy-propagator v0.19.0) asks.
    pub fn placement(self) -> Option<PlacementKey> {
        let reference = self.placement_ref();
        let kind = PlacementKind::named(reference.object_kind())?;
        if kind.group() != reference["apiGroup"].text() {
            return None;
        }
        Some(PlacementKey {
            kind,
            namespace: self.0.namespace().into(),
            name: reference["name"].text().into(),
        })
    }

    /// The subjects that the hub understands.
    pub fn subjects(self) -> impl Iterator<Item = Subject<'a>> {
        self.0["subjects"].items().iter().filter_map(|subject| {
            match (subject["apiGroup"].text(), subject.object_kind()) {
                (POLICY_GROUP, "Policy") => Some(Subject::Policy(&subject["name"])),
                (POLICY_GROUP, "PolicySet") => Some(Subject::Set(&subject["name"])),
                _ => None,
            }
        })
    }

    /// A restricted binding only overrides the action where another binding places the policy.
    pub fn is_restricted(self) -> bool {
        self.0["subFilter"].text() == "restricted"
    }

    pub fn enforces(self) -> bool {
        Action::of(&self.0["bindingOverrides"]["remediationAction"]) == Some(Action::Enforce)
    }
}

/// The names of the policies that a binding or a set has.
pub fn named_policies(object: &Node) -> Vec<&Node> {
    let mut names = Vec::new();
    if let Some(set) = PolicySet::of(object) {
        names.extend(set.members());
    } else if let Some(binding) = Binding::of(object) {
        for subject in binding.subjects() {
            if let Subject::Policy(name) = subject {
                names.push(name);
            }
        }
    }
    names
}
