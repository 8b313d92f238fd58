//! Whether each template of a policy may be on a cluster, before and after.

use crate::review::diff::situation::{AFTER, BEFORE};

/// Whether a template's dependencies let it be on the cluster. Each text names what it waits for.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub enum Gate {
    #[default]
    Open,
    /// The change may close it.
    MayClose(String),
    Closed(String),
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Waiting {
    pub gate: Gate,
    /// Whether it waits for something to be NonCompliant or Pending, and so is seldom applied.
    pub waits_for_trouble: bool,
    /// Whether a dependency that it had is gone.
    pub is_loosened: bool,
}

/// For each side and each template of one policy. It is empty where no dependency matters.
#[derive(Default, PartialEq, Eq, Hash)]
pub struct Gates(pub(super) [Vec<Waiting>; 2]);

impl Gates {
    fn of(&self, side: usize, position: usize) -> &Waiting {
        static FREE: Waiting = Waiting {
            gate: Gate::Open,
            waits_for_trouble: false,
            is_loosened: false,
        };
        self.0[side].get(position).unwrap_or(&FREE)
    }

    pub fn was_closed(&self, position: usize) -> bool {
        self.of(BEFORE, position).gate != Gate::Open
    }

    pub fn after(&self, position: usize) -> &Gate {
        &self.of(AFTER, position).gate
    }

    /// Whether the change may let a template start that was probably waiting.
    pub fn may_open(&self, position: usize) -> bool {
        let waiting = self.of(AFTER, position);
        waiting.is_loosened || (waiting.waits_for_trouble && waiting.gate != Gate::Open)
    }

    pub fn doubt_of_running(&self, position: usize) -> Option<&'static str> {
        let doubt = "It is on the cluster only while what it waits for is not Compliant.";
        self.of(BEFORE, position).waits_for_trouble.then_some(doubt)
    }

    pub fn doubt_of_starting(&self, position: usize) -> Option<&'static str> {
        let doubt = "It is applied only while what it waits for is not Compliant.";
        self.of(AFTER, position).waits_for_trouble.then_some(doubt)
    }

    /// Whether dependencies may have an effect although the policy itself is as it was.
    pub fn may_differ(&self) -> bool {
        let gates = |side: usize| self.0[side].iter().map(|it| &it.gate);
        !gates(BEFORE).eq(gates(AFTER))
    }
}

impl Gate {
    pub(super) fn narrowness(&self) -> u8 {
        match self {
            Self::Open => 0,
            Self::MayClose(_) => 1,
            Self::Closed(_) => 2,
        }
    }
}
