//! What happens in a run, and what keeps it from being certain.

use super::gate::Blocker;
use super::object_name::ObjectName;
use super::watchers::Interest;
use crate::fleet::compliance::Write;
use crate::fleet::{Known, Undetermined};

pub struct Event {
    /// Its position in the simulation.
    pub policy: usize,
    /// The position of the template in the new version, if that has it.
    pub template: Option<usize>,
    pub happening: Happening,
    /// It is certain if there is none.
    pub doubts: Vec<Uncertainty>,
}

/// A template goes by its title. No name in it shows a secret.
pub enum Happening {
    Deletes(Deletion),
    /// A creation or an update. It is known only for an object that the export covers.
    Writes(Box<Write>),
    /// An enforced template lets go of an object, and does not prune it.
    Keeps {
        object: ObjectName,
        is_for_its_creator: bool,
    },
    Waits(String, Blocker),
    Starts(String),
    /// The template goes by an object that this policy may change.
    GoesBy(Interest, ObjectName, usize),
    /// The template writes or deletes this object again and again.
    NeverSettles(String, ObjectName),
    Violates(String, Violation),
    /// The policy changes this object, by which a template goes that only the cluster's export has.
    Disturbs(String, ObjectName),
}

/// Why a template ends up NonCompliant.
pub struct Violation {
    pub reason: String,
    /// Whether it is enforced, and the server refuses its write.
    pub is_refused: bool,
}

pub struct Deletion {
    pub object: ObjectName,
    pub cause: Cause,
    /// Whether an enforced template creates it again.
    pub comes_back: bool,
}

#[derive(Clone, PartialEq)]
pub enum Cause {
    Leaves,
    /// No binding that puts the policy on the cluster does so in both versions.
    Rebound,
    Removed(String),
    /// The add-on removes the template for good, or for as long as the dependency is not met.
    Waits(Blocker),
    MayWait(Blocker),
    /// A template of the same name waits in this policy, and the add-on removes whichever is there.
    NamesakeWaits(String),
    Dropped,
    OtherVersion,
    Forbidden,
    Recreated,
    /// A `recreateOption` deletes the object, and the server refuses the new one for this reason.
    NotRecreated(String),
}

impl Cause {
    pub fn of_recreation(refusal: Option<String>) -> Self {
        refusal.map_or(Self::Recreated, Self::NotRecreated)
    }

    pub fn is_pruning(&self) -> bool {
        !matches!(
            self,
            Self::Forbidden | Self::Recreated | Self::NotRecreated(_)
        )
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Uncertainty {
    Template,
    /// A new entry may fail, which stops pruning.
    Failure,
    Selector,
    Content,
    RemovalBehavior,
    Action,
    Rollout,
    PruneSetting,
    Creator,
    Placement,
    /// The template is applied only while something is not Compliant.
    Trouble,
    Dependency,
    MayHaveWaited,
    /// The cause holds only if the controllers act in a certain order, and says so itself.
    Order,
    EitherVersion,
    Moment,
    StaleExport,
    Namesake,
    Differs,
    Immutable,
    EarlierVersion,
    UnknownPolicy,
}

impl Uncertainty {
    pub(super) fn of_action(is_enforced: Known<bool>) -> Option<Self> {
        is_enforced.err().map(|why| match why {
            Undetermined::Rollout => Self::Rollout,
            _ => Self::Action,
        })
    }

    /// Whether the cluster's export, with its running templates, would settle it.
    pub fn needs_export(self) -> bool {
        use Uncertainty::*;
        matches!(
            self,
            Template
                | Failure
                | Selector
                | Content
                | Creator
                | Trouble
                | Dependency
                | MayHaveWaited
                | Namesake
                | Differs
                | EarlierVersion
                | UnknownPolicy
        )
    }

    /// `None` if the cause says it all.
    pub fn sentence(self) -> Option<&'static str> {
        Some(match self {
            Self::Template => "It depends on a template whose result is not known.",
            Self::Failure => "That is, unless one of its new entries fails there.",
            Self::Selector => "It depends on what a selector finds on the cluster.",
            Self::Content => "It depends on which objects match an entry that has no name.",
            Self::RemovalBehavior => {
                "Its `removalBehavior` decides what else of the operator goes."
            }
            Self::Action => "Whether it is enforced is not known.",
            Self::Rollout => "It only informs, but has a wave, so TALM enforces it in a rollout.",
            Self::PruneSetting => "Its `pruneObjectBehavior` is a template.",
            Self::Creator => "`DeleteIfCreated` takes only what the policy created.",
            Self::Placement => "That is, if its undetermined placement turns out so.",
            Self::Trouble => "It is applied only while what it waits for is not Compliant.",
            Self::Dependency => "Whether its dependencies are met is not known.",
            Self::MayHaveWaited => "It may have been held back until now.",
            Self::Order => return None,
            Self::EitherVersion => {
                "The edited template may arrive first, so either version's settings may count."
            }
            Self::Moment => "The new version may be applied for a moment.",
            Self::StaleExport => {
                "The cluster's export does not agree with the old version; a fresh one would tell."
            }
            Self::Namesake => {
                "Another policy has a template of this name, and only one is applied."
            }
            Self::Differs => "That is, if the object differs.",
            Self::Immutable => "That is, if the server refuses the update.",
            Self::EarlierVersion => "The old version fails, so the cluster goes by an earlier one.",
            Self::UnknownPolicy => {
                "It is in neither the sources nor the inventory, so whether it prunes is not known."
            }
        })
    }
}
