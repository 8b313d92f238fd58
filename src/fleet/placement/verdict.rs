//! What a placement makes of a cluster.

use crate::diagnostic::Diagnostic;

/// Whether a placement selects a cluster. It takes two bytes, as there is one for every pair; the
/// explanation is made on demand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    In,
    Out(Cause),
    Unknown(UnknownCause),
}

/// Why a cluster is not selected, in the order of the hub's steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    Invalid,
    NotInSets,
    Deleting,
    Predicates,
    Condition,
    Taint,
    Count,
}

/// Why a cluster is undetermined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnknownCause {
    /// The cause holds for the placement as a whole.
    Placement,
    Cel,
    NewTaint,
    Time,
    Count,
}

impl Verdict {
    pub(super) fn cause(self) -> Option<Cause> {
        match self {
            Self::Out(cause) => Some(cause),
            Self::In | Self::Unknown(_) => None,
        }
    }
}

/// Why a placement has one verdict for all clusters.
#[derive(Clone)]
pub(super) enum ScheduleError {
    /// The placement selects nothing.
    Invalid(Diagnostic),
    /// The placement may select any cluster.
    Unknowable(String),
}

impl From<Diagnostic> for ScheduleError {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Invalid(diagnostic)
    }
}

impl ScheduleError {
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::Invalid(_) => Verdict::Out(Cause::Invalid),
            Self::Unknowable(_) => Verdict::Unknown(UnknownCause::Placement),
        }
    }

    pub fn reason(&self) -> &str {
        match self {
            Self::Invalid(diagnostic) => &diagnostic.message,
            Self::Unknowable(reason) => reason,
        }
    }
}

/// Whether any answer is yes; `None` if that depends on one that is unknown.
pub(super) fn any_holds(answers: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let mut result = Some(false);
    for answer in answers {
        match answer {
            Some(true) => return Some(true),
            Some(false) => {}
            None => result = None,
        }
    }
    result
}
