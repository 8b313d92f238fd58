//! One policy on one cluster, before and after.

use std::sync::Arc;

use super::hub_status::Reported;
use super::model::{AFTER, BEFORE};
use crate::fleet::compliance::Judgement;
use crate::fleet::delivery::Received;
use crate::fleet::placement::Placing;

/// How the hub sends a policy to a cluster.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Routing {
    pub placings: [Placing; 2],
    /// Whether the cluster may get the policy in another way than before.
    pub may_move: bool,
    /// Whether it may have the policy before, and not after.
    pub may_leave: bool,
    /// Whether it may have the policy on both sides, but by no binding that stays.
    pub is_rebound: bool,
}

impl Routing {
    pub fn steady(placing: Placing) -> Self {
        Self {
            placings: [placing; 2],
            may_move: false,
            may_leave: false,
            is_rebound: false,
        }
    }

    pub fn is_ever_placed(self) -> bool {
        !self.placings[BEFORE].is_absent() || !self.placings[AFTER].is_absent()
    }
}

#[derive(Clone)]
pub struct Situation {
    pub routing: Routing,
    /// Whether anything about it may differ between the sides.
    pub is_touched: bool,
    /// Whether its hub templates may read other data than before.
    pub has_other_data: bool,
    /// Each side that may place it has one. So has an edited version that may arrive before the
    /// policy leaves.
    pub received: [Option<Arc<Received>>; 2],
    pub reported: Option<Arc<Reported>>,
    /// Those of the old version on the export, if the caller has them already.
    pub judgements: Vec<Judgement>,
}
