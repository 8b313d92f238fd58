//! The states that a dependency may find, as far as they are known.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign};

/// A set, of which one is true.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct States(u8);

const NAMES: [(States, &str); 4] = [
    (States::ABSENT, "absent"),
    (States::COMPLIANT, "Compliant"),
    (States::NON_COMPLIANT, "NonCompliant"),
    (States::PENDING, "Pending"),
];

impl States {
    pub const NONE: Self = Self(0);
    pub const COMPLIANT: Self = Self(1);
    pub const NON_COMPLIANT: Self = Self(2);
    pub const PENDING: Self = Self(4);
    pub const ABSENT: Self = Self(8);
    /// Compliant or NonCompliant.
    pub const JUDGED: Self = Self(3);
    pub const ANY: Self = Self(15);

    /// The state that a status or a dependency names.
    pub fn named(name: &str) -> Option<Self> {
        NAMES[1..].iter().find(|it| it.1 == name).map(|it| it.0)
    }

    pub fn may_be(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn is_within(self, other: Self) -> bool {
        self.0 & !other.0 == 0
    }

    pub fn is_known(self) -> bool {
        self.0.count_ones() == 1
    }

    /// What a Policy shows whose templates show these: the worst of them.
    pub fn of_policy(templates: impl Iterator<Item = Self>) -> Self {
        let (mut any, mut possible) = (Self::COMPLIANT, Self::JUDGED | Self::PENDING);
        for own in templates.filter(|it| *it != Self::NONE) {
            any |= own;
            if own == Self::NON_COMPLIANT {
                return own;
            } else if !own.may_be(Self::COMPLIANT) {
                possible = Self::NON_COMPLIANT | Self::PENDING;
            }
        }
        any & possible
    }
}

impl BitOr for States {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for States {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for States {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl fmt::Display for States {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = NAMES.iter().filter(|it| self.may_be(it.0)).map(|it| it.1);
        formatter.write_str(&Vec::from_iter(names).join(" or "))
    }
}

/// The states of a policy or a template over a run.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Course {
    pub start: States,
    pub now: States,
    /// Those that it may have turned to since the start, if only for a moment.
    pub turns: States,
}

impl Course {
    pub fn steady(states: States) -> Self {
        Self {
            start: states,
            now: states,
            turns: States::NONE,
        }
    }

    pub fn set(&mut self, now: States) {
        if now != self.now {
            self.turns |= now;
            self.now = now;
        }
    }

    pub fn ever(self) -> States {
        self.start | self.turns
    }
}
