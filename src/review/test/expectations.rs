//! Holding what a team expects against where its policies go. Only a certain answer passes.

use std::collections::BTreeMap;

use crate::api::ocm::policy::Policy;
use crate::diagnostic::{Diagnostic, Sources, closest};
use crate::fleet::compliance::Compliance;
use crate::fleet::snapshot::{Cluster, Snapshot};
use crate::fleet::{Fleet, FleetOptions, Mode, PolicyReach};
use crate::project::{Build, Claim, Clusters, Expectation};
use crate::review::dry_run::{self, Verdict};
use crate::work;
use crate::yaml::Text;

pub fn is_about(expectation: &Expectation, build: &Build) -> bool {
    let mut policies = build.objects.iter().filter_map(Policy::of);
    expectation.is_about(build.root().path()) && policies.any(|it| it.is_named(&expectation.policy))
}

/// Why an expectation is not met.
pub struct Miss {
    /// The build that it is about; empty if there is only one, or it is about none.
    pub build: String,
    pub reason: String,
    pub clusters: Vec<Text>,
}

/// For each expectation, all that keeps it from being met.
pub fn check_expectations(
    expectations: &[&Expectation],
    builds: &[Build],
    snapshot: &Snapshot,
    sources: &Sources,
) -> Vec<Vec<Miss>> {
    let by_build = work::map(builds, 2, |build| {
        let bare = Policy::around_each(&build.objects);
        let options = FleetOptions {
            bare: &bare,
            borrowed: Some(&build.borrowed),
            ..FleetOptions::default()
        };
        let fleet = Fleet::with(&build.objects, snapshot, options);
        let is_meant = |expectation: &Expectation, reach: &PolicyReach| {
            expectation.is_about(build.root().path()) && reach.policy.is_named(&expectation.policy)
        };
        let mut needed = expectations.to_vec();
        needed.retain(|expectation| is_about(expectation, build));
        let mut verdicts = Vec::new();
        if needed.iter().any(|it| it.claim == Claim::CompliesOn) {
            verdicts = dry_run::judge(&fleet, sources).verdicts;
        }
        let name = &build.label;
        let results = expectations.iter().map(|expectation| {
            let meant = fleet.policies[..fleet.bare_from()]
                .iter()
                .filter(|it| is_meant(expectation, it));
            let subjects = meant.map(|reach| Subject {
                reach,
                snapshot,
                refused_binding: fleet
                    .refused
                    .iter()
                    .find(|(it, _)| it.namespace() == reach.policy.namespace())
                    .map(|(_, error)| error),
                verdicts: &verdicts,
            });
            Vec::from_iter(subjects.map(|it| it.misses(expectation, name)))
        });
        Vec::from_iter(results)
    });
    // For each expectation, the misses of each policy that it is about.
    let mut by_policy = Vec::from_iter(expectations.iter().map(|_| Vec::new()));
    for results in by_build {
        for (all, own) in by_policy.iter_mut().zip(results) {
            all.extend(own);
        }
    }
    let results = expectations.iter().zip(by_policy);
    let result = |(expectation, by_policy): (&&Expectation, Vec<Vec<Miss>>)| match obstacle(
        expectation,
        !by_policy.is_empty(),
        builds,
        snapshot,
    ) {
        Some(reason) => vec![Miss {
            build: String::new(),
            reason,
            clusters: Vec::new(),
        }],
        None => by_policy.into_iter().flatten().collect(),
    };
    results.map(result).collect()
}

/// Why an expectation cannot be held against anything, and so would pass whatever happens.
fn obstacle(
    expectation: &Expectation,
    has_policy: bool,
    builds: &[Build],
    snapshot: &Snapshot,
) -> Option<String> {
    let clusters = &snapshot.inventory.clusters;
    if !has_policy {
        let objects = builds.iter().flat_map(|build| &build.objects);
        let near = closest(
            &expectation.policy,
            objects.filter_map(Policy::of).map(Policy::name),
        );
        return Some(match near.filter(|near| *near != expectation.policy) {
            Some(near) => format!("no build has such a policy; did you mean `{near}`?"),
            None if expectation.build.is_some() => "that build has no such policy".into(),
            None => "no build has such a policy".into(),
        });
    }
    if !snapshot.knows_hub && expectation.claim != Claim::CompliesOn {
        return Some("it is undetermined without `inventory` in the settings".into());
    }
    match &expectation.clusters {
        Clusters::Named(names) => {
            let unknown = names
                .iter()
                .find(|it| snapshot.inventory.find_cluster(it).is_err())?;
            Some(format!("the exports have no cluster `{unknown}`"))
        }
        selected if !clusters.iter().any(|cluster| includes(selected, cluster)) => {
            Some("the selector matches no cluster; names go in a list".into())
        }
        Clusters::Selected(_) => None,
    }
}

fn includes(clusters: &Clusters, cluster: &Cluster) -> bool {
    match clusters {
        Clusters::Named(names) => names.contains(&cluster.name),
        Clusters::Selected(selector) => selector.first_failure(|key| cluster.label(key)).is_none(),
    }
}

/// One policy of one build.
struct Subject<'a> {
    reach: &'a PolicyReach<'a>,
    snapshot: &'a Snapshot,
    /// Why the hub refuses a binding or a set of its namespace, which may be one that places it.
    refused_binding: Option<&'a Diagnostic>,
    verdicts: &'a [Verdict],
}

impl Subject<'_> {
    fn misses(&self, expectation: &Expectation, build: &str) -> Vec<Miss> {
        let mut by_reason: BTreeMap<String, Vec<Text>> = BTreeMap::new();
        // The hub keeps any earlier version, so not even `neverReaches` is known to hold.
        if let Some(error) = self.reach.routes.refusals.first().or(self.refused_binding) {
            return vec![Miss {
                build: build.into(),
                reason: error.message.clone(),
                clusters: Vec::new(),
            }];
        }
        for (index, cluster) in self.snapshot.inventory.clusters.iter().enumerate() {
            let is_named = includes(&expectation.clusters, cluster);
            if let Some(reason) = self.miss_on(index, expectation.claim, is_named) {
                by_reason
                    .entry(reason)
                    .or_default()
                    .push(cluster.name.clone());
            }
        }
        let miss = |(reason, clusters)| Miss {
            build: build.into(),
            reason,
            clusters,
        };
        by_reason.into_iter().map(miss).collect()
    }

    fn miss_on(&self, index: usize, claim: Claim, is_named: bool) -> Option<String> {
        let (reach, clusters) = (self.reach, &self.snapshot.inventory.clusters);
        let mode = reach.modes[index];
        let is_met = match claim {
            Claim::EnforcedOnlyOn => is_named || matches!(mode, Mode::Absent | Mode::Inform),
            _ if !is_named => true,
            Claim::Reaches => reach.is_placed(index) == Ok(true),
            Claim::NeverReaches => reach.is_placed(index) == Ok(false),
            Claim::CompliesOn => return self.violation_on(&clusters[index].name),
        };
        if is_met {
            return None;
        }
        let state = match mode {
            Mode::Absent => "absent",
            Mode::Inform => "informing",
            Mode::Enforce => "enforced",
            Mode::Undetermined => "undetermined",
        };
        Some(format!(
            "it is {state}: {}",
            reach.explain(index).join("; ")
        ))
    }

    fn violation_on(&self, cluster: &Text) -> Option<String> {
        if !self.snapshot.has_spoke(cluster) {
            return Some("it is undetermined without an export under `spokes`".into());
        }
        let name = self.reach.policy.full_name();
        let name = name.trim_start_matches('/');
        let own = self
            .verdicts
            .iter()
            .filter(|it| it.cluster == *cluster && it.policy == name);
        let Some(worst) = own.max_by_key(|verdict| verdict.judgement.compliance) else {
            return Some("the cluster does not get it".into());
        };
        let (state, reason) = (worst.judgement.compliance, &worst.judgement.reason);
        (state != Compliance::Compliant).then(|| format!("it is {}: {reason}", state.name()))
    }
}
