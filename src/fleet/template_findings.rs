//! What goes wrong in policies' Go templates, on every cluster that gets them.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::delivery::{Findings, Received, Resolver};
use super::model::Fleet;
use super::reach::{Mode, PolicyReach};
use super::snapshot::{Export, Snapshot};
use crate::diagnostic::{Diagnostic, Sources};
use crate::work;
use crate::yaml::Text;

/// Why a policy's result on some clusters is not known.
#[derive(Serialize)]
pub struct Doubt {
    pub policy: String,
    pub reason: String,
    pub clusters: Vec<Text>,
}

/// It is shown what a policy gives on the cluster at an index, and tells whether it has found something. If not, it
/// is not shown the same result again.
pub type Examiner<'a> =
    &'a (dyn Fn(&PolicyReach, &Received, usize, Option<&Export>) -> bool + Sync);

pub const NO_EXAMINER: Examiner = &|_, _, _, _| false;

/// The findings on the templates of some policies, and what stays undetermined. All their fleets
/// are on `snapshot`.
pub fn template_findings<'a>(
    policies: impl Iterator<Item = (&'a Fleet<'a>, &'a PolicyReach<'a>)>,
    snapshot: &Snapshot,
    sources: &'a Sources,
    examine: Examiner,
) -> (Vec<Diagnostic>, Vec<Doubt>) {
    let templated = Vec::from_iter(policies.filter(|it| Resolver::is_needed(it.1.policy)));
    if templated.is_empty() {
        return Default::default();
    }
    let new = |(fleet, reach)| Mutex::new(PolicySearch::new(fleet, reach, sources));
    let searches = Vec::from_iter(templated.into_iter().map(new));
    for exports in snapshot.exports_in_turn() {
        work::map(&searches, 2, |search| {
            work::lock(search).on(&exports, examine)
        });
    }
    let (mut diagnostics, mut doubts) = (Vec::new(), Vec::new());
    for search in searches {
        let (found, open) = search.into_inner().expect("no thread panics").finish();
        diagnostics.extend(found);
        doubts.extend(open);
    }
    (diagnostics, doubts)
}

struct PolicySearch<'a> {
    fleet: &'a Fleet<'a>,
    reach: &'a PolicyReach<'a>,
    has_begun: bool,
    runaways: usize,
    findings: Findings<'a>,
    /// By reason, the clusters on which the result is not known.
    doubts: BTreeMap<String, Vec<Text>>,
}

impl<'a> PolicySearch<'a> {
    fn new(fleet: &'a Fleet<'a>, reach: &'a PolicyReach<'a>, sources: &'a Sources) -> Self {
        Self {
            fleet,
            reach,
            has_begun: false,
            runaways: 0,
            findings: Findings::new(reach.policy, sources, fleet.surroundings().shows_secrets),
            doubts: BTreeMap::new(),
        }
    }

    fn on_any(&mut self, resolver: &Resolver) {
        let received = resolver.on_any();
        self.findings.add_for_any(&received);
        if self.fleet.clusters().is_empty()
            && received.iter().any(|it| it.managed_doubt().is_some())
        {
            let why = "templates read data that only `--inventory` and `--spoke` give";
            self.doubts.insert(why.into(), Vec::new());
        }
    }

    /// Each call has a resolver of its own, as one cannot move to another thread.
    fn on(&mut self, exports: &[(usize, Option<Arc<Export>>)], examine: Examiner) {
        let mut resolver = self.fleet.resolver(self.reach.policy);
        resolver.runaways = self.runaways;
        self.findings.change_resolver();
        if !std::mem::replace(&mut self.has_begun, true) {
            self.on_any(&resolver);
        }
        let mut sound = FxHashSet::default();
        for (index, export) in exports {
            if self.reach.modes[*index] == Mode::Absent {
                continue;
            }
            let cluster = &self.fleet.clusters()[*index];
            let received = resolver.on(cluster, export.as_deref());
            self.findings.add(&received, &cluster.name);
            if received.shared_as.is_none_or(|it| !sound.contains(&it))
                && !examine(self.reach, &received, *index, export.as_deref())
            {
                sound.extend(received.shared_as);
            }
            let hub_doubt = received.iter().find_map(|it| it.hub.doubt());
            let own_doubt = || received.iter().find_map(|it| it.managed_doubt());
            if let Some(why) = hub_doubt.or_else(own_doubt) {
                let clusters = self.doubts.entry(why.into()).or_default();
                clusters.push(cluster.name.clone());
            }
        }
        self.runaways = resolver.runaways;
    }

    fn finish(self) -> (Vec<Diagnostic>, Vec<Doubt>) {
        let (mut diagnostics, routes) = (self.findings.finish(), &self.reach.routes);
        if (0..self.fleet.clusters().len()).any(|index| routes.placing(index).is_placed.is_err()) {
            for diagnostic in &mut diagnostics {
                if !diagnostic.details.clusters.is_empty() {
                    let help = diagnostic.help.get_or_insert_default();
                    *help += "; whether each of these clusters gets the policy is undetermined";
                }
            }
        }
        let doubts = self.doubts.into_iter().map(|(reason, clusters)| Doubt {
            policy: self.reach.policy.full_name(),
            reason,
            clusters,
        });
        (diagnostics, doubts.collect())
    }
}
