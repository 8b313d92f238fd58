//! Holding what a team expects against where its policies go. Only a certain answer passes.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::received;
use crate::api::ocm::policy::Policy;
use crate::diagnostic::{Sources, closest};
use crate::fleet::compliance::Compliance;
use crate::fleet::snapshot::{Cluster, Snapshot};
use crate::fleet::{Fleet, FleetOptions, Mode, PolicyReach};
use crate::project::{Build, Claim, Clusters, Expectation};
use crate::review::dry_run::{self, Verdict};
use crate::work;
use crate::yaml::{Node, Text};

pub fn is_about(expectation: &Expectation, build: &Build) -> bool {
    let mut policies = build.objects.iter().filter_map(Policy::of);
    expectation.is_about(build.root().path()) && policies.any(|it| expectation.names(it))
}

/// Why an expectation is not met.
#[derive(Default)]
pub struct Miss {
    /// The build that it is about; empty if there is only one, or it is about none.
    pub build: String,
    /// The policy that it is about, if the expectation is about several.
    pub policy: String,
    pub reason: String,
    pub clusters: Vec<Text>,
}

/// Which of the repository's builds are tested.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Whole,
    Part,
    LacksFailedBuilds,
}

pub struct Tested {
    /// For each expectation, all that keeps it from being met.
    pub misses: Vec<Vec<Miss>>,
    /// For each build, the policies that `goldenOn` asks for, by cluster. They are `None` if one is
    /// not known.
    pub received: Vec<BTreeMap<Text, Option<Vec<Node>>>>,
}

pub fn check_expectations(
    expectations: &[&Expectation],
    builds: &[Build],
    scope: Scope,
    snapshot: &Snapshot,
    sources: &Sources,
) -> Tested {
    let by_build = work::map(builds, 2, |build| {
        check_build(expectations, build, snapshot, sources)
    });
    let mut totals = Vec::from_iter(expectations.iter().map(|_| Total::default()));
    let mut received = Vec::new();
    for (own, policies) in by_build {
        for (total, mut own) in totals.iter_mut().zip(own) {
            total.has_policy |= own.has_policy;
            total.reached.append(&mut own.reached);
            total.misses.append(&mut own.misses);
        }
        received.push(policies);
    }
    let misses = expectations.iter().zip(totals).map(|(expectation, total)| {
        let reason = obstacle(expectation, total.has_policy, builds, snapshot);
        let reason = reason.or_else(|| match scope {
            Scope::Whole => unreached(expectation, &total, snapshot),
            Scope::LacksFailedBuilds if expectation.is_pattern() && total.misses.is_empty() => {
                Some("it is undetermined, as a build that fails may have such a policy".into())
            }
            _ => None,
        });
        match reason {
            Some(reason) => vec![Miss {
                reason,
                ..Miss::default()
            }],
            None => total.misses,
        }
    });
    Tested {
        misses: misses.collect(),
        received,
    }
}

/// What one expectation has met so far.
#[derive(Default)]
struct Total {
    has_policy: bool,
    /// The indexes of the clusters that may get one of its policies.
    reached: BTreeSet<usize>,
    misses: Vec<Miss>,
}

fn check_build(
    expectations: &[&Expectation],
    build: &Build,
    snapshot: &Snapshot,
    sources: &Sources,
) -> (Vec<Total>, BTreeMap<Text, Option<Vec<Node>>>) {
    let bare = Policy::around_each(&build.objects);
    let options = FleetOptions {
        bare: &bare,
        borrowed: Some(&build.borrowed),
        ..FleetOptions::default()
    };
    let fleet = Fleet::with(&build.objects, snapshot, options);
    let mut judged = Vec::new();
    if expectations
        .iter()
        .any(|it| it.claim.needs_verdicts() && is_about(it, build))
    {
        judged = dry_run::judge(&fleet, sources).verdicts;
    }
    let mut verdicts: FxHashMap<_, Vec<&Verdict>> = FxHashMap::default();
    for verdict in &judged {
        verdicts
            .entry((&*verdict.policy, &*verdict.cluster))
            .or_default()
            .push(verdict);
    }
    let mut totals = Vec::from_iter(expectations.iter().map(|_| Total::default()));
    let mut received: BTreeMap<Text, Option<Vec<Node>>> = BTreeMap::new();
    for position in fleet.sorted() {
        let reach = &fleet.policies[position];
        let mut subject = Subject {
            fleet: &fleet,
            reach,
            verdicts: &verdicts,
            received: BTreeMap::new(),
        };
        for (expectation, total) in expectations.iter().zip(&mut totals) {
            if expectation.is_about(build.root().path()) && expectation.names(reach.policy) {
                subject.add_to(total, expectation, &build.label);
            }
        }
        for (index, policy) in subject.received {
            let all = received
                .entry(snapshot.clusters()[index].name.clone())
                .or_insert(Some(Vec::new()));
            match (all, policy) {
                (Some(all), Ok(policy)) => all.push(policy),
                (all, _) => *all = None,
            }
        }
    }
    (totals, received)
}

/// A pattern stands for the policies that a cluster gets, so it says nothing of one that gets none.
fn unreached(expectation: &Expectation, total: &Total, snapshot: &Snapshot) -> Option<String> {
    if !expectation.skips_absent() || !total.misses.is_empty() {
        return None;
    }
    let mut clusters = snapshot.clusters().iter().enumerate();
    let (_, cluster) = clusters.find(|(index, it)| {
        includes(&expectation.clusters, it) && !total.reached.contains(index)
    })?;
    Some(format!("`{}` gets no such policy", cluster.name))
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
    if !snapshot.knows_hub && !expectation.claim.needs_verdicts() {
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
    fleet: &'a Fleet<'a>,
    reach: &'a PolicyReach<'a>,
    /// By policy and cluster.
    verdicts: &'a FxHashMap<(&'a str, &'a str), Vec<&'a Verdict>>,
    /// By the index of a cluster of `goldenOn`.
    received: BTreeMap<usize, Result<Node, String>>,
}

impl Subject<'_> {
    fn add_to(&mut self, total: &mut Total, expectation: &Expectation, build: &str) {
        let (reach, fleet) = (self.reach, self.fleet);
        total.has_policy = true;
        let mut by_reason: BTreeMap<String, Vec<Text>> = BTreeMap::new();
        // A refused binding or set of its namespace may be one that places it.
        let binding = fleet
            .refused
            .iter()
            .find(|it| it.0.namespace() == reach.policy.namespace());
        let refusal = reach.routes.refusals.first().or(binding.map(|it| &it.1));
        for (index, cluster) in fleet.clusters().iter().enumerate() {
            let is_named = includes(&expectation.clusters, cluster);
            // The hub keeps any earlier version, so not even `neverReaches` is known to hold.
            if let Some(error) = refusal {
                by_reason.entry(error.message.clone()).or_default();
                if is_named && expectation.claim == Claim::GoldenOn {
                    self.received.insert(index, Err(error.message.clone()));
                }
                continue;
            }
            if expectation.skips_absent() && (!is_named || reach.modes[index] == Mode::Absent) {
                continue;
            }
            total.reached.insert(index);
            if let Some(reason) = self.miss_on(index, expectation.claim, is_named) {
                by_reason
                    .entry(reason)
                    .or_default()
                    .push(cluster.name.clone());
            }
        }
        for (reason, clusters) in by_reason {
            let policy = if expectation.is_pattern() {
                reach.policy.full_name()
            } else {
                String::new()
            };
            total.misses.push(Miss {
                build: build.into(),
                policy,
                reason,
                clusters,
            });
        }
    }

    fn miss_on(&mut self, index: usize, claim: Claim, is_named: bool) -> Option<String> {
        let (reach, fleet) = (self.reach, self.fleet);
        let (mode, cluster) = (reach.modes[index], &fleet.clusters()[index].name);
        let only_informs = matches!(mode, Mode::Absent | Mode::Inform);
        let is_met = match claim {
            Claim::EnforcedOnlyOn => is_named || only_informs,
            _ if !is_named => true,
            Claim::NeverEnforcedOn => only_informs,
            Claim::Reaches => reach.is_placed(index) == Ok(true),
            Claim::NeverReaches => reach.is_placed(index) == Ok(false),
            Claim::CompliesOn => return self.other_verdict(cluster, Compliance::Compliant),
            Claim::ViolatedOn => {
                let other = self.other_verdict(cluster, Compliance::NonCompliant);
                return other.or_else(|| received::failure(fleet, reach, index));
            }
            Claim::GoldenOn if reach.is_placed(index) == Ok(true) => {
                let policy = self
                    .received
                    .entry(index)
                    .or_insert_with(|| received::policy(fleet, reach, index));
                return policy.as_ref().err().cloned();
            }
            Claim::GoldenOn => {
                self.received
                    .insert(index, Err("it is not placed there".into()));
                false
            }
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

    /// What keeps the policy from having a state on a cluster.
    fn other_verdict(&self, cluster: &str, wanted: Compliance) -> Option<String> {
        if !self.fleet.snapshot.has_spoke(cluster) {
            return Some("it is undetermined without an export under `spokes`".into());
        }
        let name = self.reach.policy.full_name();
        let Some(own) = self.verdicts.get(&(name.trim_start_matches('/'), cluster)) else {
            return Some("the cluster does not get it".into());
        };
        let worst = own.iter().max_by_key(|it| it.judgement.compliance)?;
        let (state, reason) = (worst.judgement.compliance, &worst.judgement.reason);
        (state != wanted).then(|| format!("it is {}: {reason}", state.name()))
    }
}
