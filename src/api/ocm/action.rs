//! `remediationAction`, and what the add-on makes of it on a cluster.

use crate::yaml::Node;

/// What a policy does about a violation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Inform,
    /// Informs, whatever the Policy or a binding says.
    InformOnly,
    Enforce,
}

impl Action {
    /// The action that a word names, in any letter case. An empty or templated word names none.
    pub fn named(word: &str) -> Option<Self> {
        let actions = [
            ("inform", Self::Inform),
            ("informonly", Self::InformOnly),
            ("enforce", Self::Enforce),
        ];
        let found = actions
            .into_iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(word));
        found.map(|(_, action)| action)
    }

    pub fn of(node: &Node) -> Option<Self> {
        Self::named(node.text())
    }

    /// The `enforcementAction` that a Gatekeeper constraint gets under a Policy with this action,
    /// from `overrideRemediationAction` (governance-policy-framework-addon v0.19.0).
    pub fn for_constraint(self) -> &'static str {
        match self {
            Self::Enforce => "deny",
            Self::Inform | Self::InformOnly => "warn",
        }
    }
}
