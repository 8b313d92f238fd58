//! What is known of a policy on a cluster, or why it is not.

use std::fmt;

pub type Known<T> = Result<T, Undetermined>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Undetermined {
    Placement,
    EnforcingBinding,
    Rollout,
    TemplatedAction,
    TemplatedName,
}

impl fmt::Display for Undetermined {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Placement => "whether the cluster gets it is undetermined",
            Self::EnforcingBinding => "whether a binding enforces it is undetermined",
            Self::Rollout => "it has a wave, so TALM may enforce it",
            Self::TemplatedAction => {
                "its `remediationAction` is a hub template that fails or is undetermined"
            }
            Self::TemplatedName => "a template's name is a hub template that is undetermined",
        })
    }
}
