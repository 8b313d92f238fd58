//! The two versions of a policy, and how each cluster gets them.

use std::sync::{Arc, OnceLock};

use super::hub_edit::HubEdit;
use crate::api::ocm::policy::Policy;
use crate::fleet::compliance::{Write, reads_secrets};
use crate::fleet::delivery::{Received, Resolver};
use crate::fleet::placement::Placing;
use crate::fleet::simulation::{
    AFTER, BEFORE, HubStatus, Routing, Simulation, Situation, runs_policy,
};
use crate::fleet::snapshot::{Cluster, Export};
use crate::fleet::{Fleet, Mode, PolicyReach, Undetermined};
use crate::template::Read;
use crate::yaml::Node;

/// What all policies of a plan share.
pub(super) struct FleetChange<'a> {
    pub sides: [&'a Fleet<'a>; 2],
    pub simulation: &'a Simulation<'a>,
    pub status: &'a HubStatus,
    /// `None` without an inventory. One cluster then stands for any that gets a policy.
    pub clusters: Option<&'a [Cluster]>,
    /// For each cluster, whether the change is to the cluster itself too.
    pub is_changed: &'a [bool],
    pub edit: &'a HubEdit<'a>,
    /// Marks what the policies of the other builds fill from Secrets.
    pub mark_secrets: &'a (dyn Fn(&mut Write) + Sync),
}

impl FleetChange<'_> {
    pub fn size(&self) -> usize {
        self.clusters.map_or(1, <[Cluster]>::len)
    }
}

/// A policy before and after. One side may lack it.
pub(super) struct PolicyVersions<'a> {
    /// In the simulation.
    position: usize,
    pub namespace: &'a str,
    pub name: &'a str,
    pub reaches: [Option<&'a PolicyReach<'a>>; 2],
    /// Whether the Policy itself differs.
    pub is_edited: bool,
    /// A changed object that its hub templates may read.
    pub changed_input: Option<&'a Node>,
    /// The same, for an object that only changes if some policy is enforced on the hub.
    pub managed_input: Option<&'a Node>,
    /// What its hub templates may read, if it is on both sides.
    pub reads: Vec<Read>,
    /// Whether a cluster that has not changed gets it just as before.
    is_placed_alike: bool,
    /// Whether such a cluster that had it still has it, and whether also by the same bindings.
    keeps_clusters: bool,
    keeps_routes: bool,
    waits_alike: bool,
    meets_changed_cluster: bool,
    /// Whether the modes tell where the bindings put it, which they do not of a refused version.
    goes_by_modes: bool,
    reads_secrets: OnceLock<bool>,
}

impl<'a> PolicyVersions<'a> {
    pub fn new(position: usize, fleet: &FleetChange<'a>) -> Self {
        let reaches = [BEFORE, AFTER].map(|side| fleet.simulation.reach(position, side));
        let latest = fleet.simulation.latest(position);
        let is_met = |index: usize| {
            reaches
                .iter()
                .flatten()
                .any(|it| it.is_placed(index) != Ok(false))
        };
        let mut changed = (0..fleet.is_changed.len()).filter(|&it| fleet.is_changed[it]);
        let mut versions = Self {
            position,
            namespace: latest.namespace(),
            name: latest.name(),
            reaches,
            is_edited: true,
            changed_input: None,
            managed_input: None,
            reads: Vec::new(),
            is_placed_alike: false,
            keeps_clusters: false,
            keeps_routes: true,
            waits_alike: fleet.simulation.waits_alike(position),
            meets_changed_cluster: changed.any(is_met),
            goes_by_modes: fleet.clusters.is_some()
                && !reaches.iter().flatten().any(|it| it.is_refused()),
            reads_secrets: OnceLock::new(),
        };
        if let [Some(old), Some(new)] = reaches {
            versions.compare(old, new, fleet);
        }
        versions
    }

    fn compare(&mut self, old: &PolicyReach<'a>, new: &PolicyReach<'a>, fleet: &FleetChange<'a>) {
        self.is_edited = old.policy.0 != new.policy.0;
        self.reads = fleet.sides[AFTER].resolver(new.policy).hub_reads();
        self.changed_input = fleet.edit.read_by(&self.reads);
        self.managed_input = fleet.edit.read_from_a_policy(&self.reads);
        let has_same_sets = !fleet.edit.changes_cluster_sets_of(self.namespace);
        self.is_placed_alike = has_same_sets && old.routes.select_alike(&new.routes);
        self.keeps_clusters = has_same_sets && new.routes.include(&old.routes);
        self.keeps_routes = new.routes.keep(&old.routes);
        // A placement that takes only some clusters may take another in place of a changed one.
        if fleet.is_changed.contains(&true) && !self.meets_changed_cluster {
            self.is_placed_alike &= old.modes == new.modes;
        }
    }

    pub fn policy(&self, side: usize) -> Option<Policy<'a>> {
        self.reaches[side].map(|reach| reach.policy)
    }

    pub fn reads_secrets(&self) -> bool {
        let mut versions = self.reaches.iter().flatten();
        *self
            .reads_secrets
            .get_or_init(|| versions.any(|it| reads_secrets(it.policy.0)))
    }

    fn may_differ_in_content(&self) -> bool {
        self.is_edited || self.changed_input.is_some() || self.managed_input.is_some()
    }

    /// Whether every cluster gets just what it got, if perhaps by other bindings.
    pub fn is_sent_as_before(&self) -> bool {
        self.is_placed_alike && !self.meets_changed_cluster && !self.may_differ_in_content()
    }

    pub fn is_touched(&self) -> bool {
        !self.is_sent_as_before() || !self.keeps_routes || !self.waits_alike
    }

    /// Whether nothing shows it on the cluster at `index` in either version, if that has no export.
    #[inline]
    pub fn is_elsewhere(&self, fleet: &FleetChange, index: usize) -> bool {
        let lacks = |reach: &&PolicyReach| reach.modes[index] == Mode::Absent;
        self.goes_by_modes
            && self.reaches.iter().flatten().all(lacks)
            && !fleet.status.reports(self.position, index)
    }

    /// How the cluster at `index` gets it, and why that is undetermined if it is.
    pub fn routing(
        &self,
        fleet: &FleetChange,
        index: usize,
        export: Option<&Export>,
    ) -> (Routing, String) {
        let mut doubt = String::new();
        let placings = self
            .reaches
            .map(|it| self.placing(it, fleet, index, &mut doubt));
        if placings.iter().all(|it| it.is_absent()) && self.is_seen(fleet, index, export) {
            let why = "the exports have it there, although no binding that is known places it";
            return (self.routing_by_unknown_binding(), why.into());
        }
        let is_steady = !fleet.is_changed[index];
        let may_move = placings[BEFORE] != placings[AFTER]
            || !(placings[BEFORE].is_known() || (self.is_placed_alike && is_steady));
        let mut routing = Routing {
            placings,
            may_move,
            may_leave: false,
            is_rebound: false,
        };
        if let [Some(old), Some(new)] = self.reaches
            && placings.iter().all(|it| !it.is_absent())
        {
            routing.may_leave = may_move
                && placings[AFTER].is_placed.is_err()
                && !(self.keeps_clusters && is_steady);
            routing.is_rebound = match fleet.clusters {
                _ if self.keeps_routes && is_steady && self.keeps_clusters => false,
                Some(_) => !new.routes.keep_one_to(&old.routes, index),
                None => !self.keeps_routes,
            };
        }
        (routing, doubt)
    }

    /// Whether it is edited or removed, and an export shows it on the cluster at `index`.
    fn is_seen(&self, fleet: &FleetChange, index: usize, export: Option<&Export>) -> bool {
        let Some(old) = self
            .policy(BEFORE)
            .filter(|it| self.is_edited && !it.is_disabled())
        else {
            return false;
        };
        fleet.status.on(self.position, index).is_some()
            || export.is_some_and(|it| runs_policy(it, old))
    }

    fn routing_by_unknown_binding(&self) -> Routing {
        let mut routing = Routing::steady(Placing {
            is_placed: Err(Undetermined::Placement),
            ..Placing::PLAIN
        });
        if self.policy(AFTER).is_none_or(Policy::is_disabled) {
            (routing.placings[AFTER], routing.may_move) = (Placing::ABSENT, true);
        }
        routing
    }

    fn placing(
        &self,
        reach: Option<&PolicyReach>,
        fleet: &FleetChange,
        index: usize,
        doubt: &mut String,
    ) -> Placing {
        // Nothing is known of a cluster once it has left the hub.
        let has_left = fleet.clusters.is_some_and(|it| it[index].is_absent);
        let mut placing = Placing::ABSENT;
        let Some(reach) = reach.filter(|_| !has_left) else {
            return placing;
        };
        match fleet.clusters {
            _ if reach.is_refused()
                && self.reaches[BEFORE].is_some_and(PolicyReach::is_refused) =>
            {
                if fleet.clusters.is_none() || !reach.routes.by_bindings(index).is_absent() {
                    placing.is_placed = Err(Undetermined::Placement);
                    *doubt = "the hub refuses the old version, and may hold an earlier one".into();
                }
            }
            Some(_) => {
                placing = reach.routes.placing(index);
                if !placing.is_known() {
                    *doubt = reach.routes.doubt(index);
                }
            }
            None if reach.routes.obstacle.is_some() => {}
            None => {
                placing = Placing::PLAIN;
                if !self.is_placed_alike && self.reaches.iter().all(Option::is_some) {
                    placing.is_placed = Err(Undetermined::Placement);
                }
                if reach.routes.has_enforcing_binding() {
                    placing.is_enforced_by_binding = Err(Undetermined::EnforcingBinding);
                }
                if !placing.is_known() {
                    *doubt = "only `--inventory` tells what its bindings select".into();
                }
            }
        }
        placing
    }

    /// Whether the cluster at `index` may get anything else than before, or get it otherwise.
    pub fn may_differ_on(&self, routing: Routing, fleet: &FleetChange, index: usize) -> bool {
        routing.is_ever_placed()
            && (self.may_differ_in_content()
                || fleet.is_changed[index]
                || routing.may_move
                || routing.is_rebound
                || !self.waits_alike)
    }
}

/// Resolves the versions of one policy for one cluster after another.
pub(super) struct Resolvers<'a> {
    versions: &'a PolicyVersions<'a>,
    fleet: &'a FleetChange<'a>,
    resolvers: [Option<Resolver<'a>>; 2],
}

impl<'a> Resolvers<'a> {
    pub fn new(versions: &'a PolicyVersions<'a>, fleet: &'a FleetChange<'a>) -> Self {
        Self {
            versions,
            fleet,
            resolvers: [None, None],
        }
    }

    pub fn situation(
        &mut self,
        routing: Routing,
        index: usize,
        export: Option<&Export>,
    ) -> Situation {
        let (versions, fleet) = (self.versions, self.fleet);
        let [was_placed, is_placed] = routing.placings.map(|it| !it.is_absent());
        let may_differ = versions.may_differ_in_content() || fleet.is_changed[index];
        // The hub sends an edited policy to the clusters that it has, until its decisions change.
        let may_arrive =
            was_placed && may_differ && versions.policy(AFTER).is_some_and(|it| !it.is_disabled());
        let before = was_placed
            .then(|| self.resolve(BEFORE, index, export))
            .flatten();
        let after = match &before {
            _ if !is_placed && !may_arrive => None,
            Some(before) if !may_differ => Some(before.clone()),
            _ => self.resolve(AFTER, index, export),
        };
        Situation {
            routing,
            is_touched: versions.may_differ_on(routing, fleet, index),
            has_other_data: versions.changed_input.is_some(),
            received: [before, after],
            reported: fleet.status.on(versions.position, index),
            judgements: Vec::new(),
        }
    }

    fn resolve(
        &mut self,
        side: usize,
        index: usize,
        export: Option<&Export>,
    ) -> Option<Arc<Received>> {
        let (policy, own) = (self.versions.policy(side)?, self.fleet.sides[side]);
        let resolver = self.resolvers[side].get_or_insert_with(|| own.resolver(policy));
        Some(match self.fleet.clusters {
            Some(_) => resolver.on(&own.clusters()[index], export),
            None => Arc::new(resolver.on_any()),
        })
    }
}
