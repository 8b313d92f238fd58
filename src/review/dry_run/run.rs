//! All the policies of some sources on all the clusters that have an export.

use std::collections::BTreeSet;
use std::sync::Mutex;

use rustc_hash::FxHashMap;

use super::on_cluster;
use super::policy_judge::PolicyJudge;
use super::verdict::Verdict;
use crate::api::ocm::policy::Policy;
use crate::diagnostic::{Diagnostic, Sources};
use crate::fleet::compliance::SecretFields;
use crate::fleet::delivery;
use crate::fleet::simulation::{Simulation, running_configurations};
use crate::fleet::snapshot::Snapshot;
use crate::fleet::{Doubt, Fleet, FleetOptions};
use crate::project::Build;
use crate::review::fights::FightSearch;
use crate::work::{self, lock};
use crate::yaml::Text;

#[derive(Default)]
pub struct DryRun {
    /// By cluster, and then in the order of the sources.
    pub verdicts: Vec<Verdict>,
    /// The mistakes in templates, the fights, and what the hub refuses of a Policy.
    pub diagnostics: Vec<Diagnostic>,
    /// The policies that the hub refuses, with an empty name for any binding or set.
    pub refused: Vec<String>,
    /// The fights that depend on something unknown.
    pub doubts: Vec<Doubt>,
    /// With the name of their cluster.
    secret_fields: Vec<(Text, SecretFields)>,
}

impl DryRun {
    /// Leaves out what is only about other policies.
    pub fn keep_to(&mut self, policies: &BTreeSet<String>) {
        let is_meant =
            |name: &str| name.is_empty() || policies.contains(name.trim_start_matches('/'));
        self.verdicts.retain(|it| is_meant(&it.policy));
        self.refused.retain(|it| is_meant(it));
        self.doubts.retain(|it| is_meant(&it.policy));
        self.diagnostics.retain(|diagnostic| {
            let named = &diagnostic.details.policies;
            named.is_empty() || named.iter().any(|it| is_meant(it))
        });
    }
}

/// Judges what each build ships, apart from the others, on each cluster that has an export.
///
/// A ConfigurationPolicy outside any Policy goes to every cluster.
pub fn dry_run(
    builds: &[Build],
    snapshot: &Snapshot,
    shows_secrets: bool,
    sources: &Sources,
) -> DryRun {
    let runs = work::map(builds, 2, |build| {
        let bare = Policy::around_each(&build.objects);
        let options = FleetOptions {
            bare: &bare,
            borrowed: Some(&build.borrowed),
            shows_secrets,
            ..FleetOptions::default()
        };
        judge(&Fleet::with(&build.objects, snapshot, options), sources)
    });
    let mut all = DryRun::default();
    let mut secret_fields: FxHashMap<Text, SecretFields> = FxHashMap::default();
    for (mut run, build) in runs.into_iter().zip(builds) {
        for verdict in &mut run.verdicts {
            verdict.build = build.label.as_str().into();
        }
        all.verdicts.append(&mut run.verdicts);
        all.diagnostics
            .extend(build.without_allowed(run.diagnostics));
        all.refused.append(&mut run.refused);
        all.doubts.append(&mut run.doubts);
        for (cluster, fields) in run.secret_fields {
            secret_fields.entry(cluster).or_default().append(fields);
        }
    }
    for verdict in &mut all.verdicts {
        if let Some(fields) = secret_fields.get(&verdict.cluster) {
            verdict.mark_secrets(fields);
        }
    }
    all.verdicts.sort_by(|a, b| a.cluster.cmp(&b.cluster));
    all
}

/// The dry run of one build.
pub fn judge(fleet: &Fleet, sources: &Sources) -> DryRun {
    let simulation = Simulation::of_arrival(fleet);
    let judges = Vec::from_iter(
        fleet
            .policies
            .iter()
            .map(|reach| Mutex::new(PolicyJudge::new(reach, fleet, sources))),
    );
    let clusters = fleet.clusters();
    let (mut search, mut verdicts, mut loops) = (FightSearch::new(fleet), Vec::new(), Vec::new());
    for exports in fleet.snapshot.exports_in_turn() {
        let exports = Vec::from_iter(exports.into_iter().filter_map(|it| Some((it.0, it.1?))));
        let by_policy = work::map(&judges, 2, |judge| lock(judge).on(&exports, fleet));
        let mut by_cluster = Vec::from_iter(exports.iter().map(|it| (it, Mutex::new(Vec::new()))));
        for row in by_policy {
            for ((_, column), delivered) in by_cluster.iter_mut().zip(row) {
                lock(column).push(delivered);
            }
        }
        let results = work::map(&by_cluster, 2, |((index, export), column)| {
            let policies = std::mem::take(&mut *lock(column));
            on_cluster::verdicts(&simulation, (&clusters[*index].name, export), policies)
        });
        for ((index, export), (mut own, mut warnings)) in exports.iter().zip(results) {
            if own.iter().any(Verdict::has_writes) {
                let fields = SecretFields::of_running(running_configurations(export));
                own.iter_mut().for_each(|it| it.mark_secrets(&fields));
            }
            share_judgements(&mut own, &verdicts);
            verdicts.append(&mut own);
            loops.append(&mut warnings);
            search.on(*index, Some(export));
        }
    }
    let judges = judges
        .into_iter()
        .map(|it| it.into_inner().expect("no thread panics"));
    let (findings, secret_fields): (Vec<_>, Vec<_>) = judges
        .map(|it| (it.findings.finish(), it.secret_fields))
        .unzip();
    let (mut fights, doubts) = search.finish();
    let has_bare = fleet.bare_from() < fleet.policies.len();
    for fight in &mut fights {
        if !fleet.snapshot.knows_hub && fight.details.policies.len() > 1 && !has_bare {
            *fight.help.get_or_insert_default() +=
                "; only `--inventory` tells where they are placed";
        }
    }
    let mut diagnostics = delivery::merge(findings.into_iter().flatten().chain(loops));
    diagnostics.extend(fights);
    let mut refused = Vec::from_iter(fleet.refused.iter().map(|_| String::new()));
    for reach in fleet
        .policies
        .iter()
        .filter(|it| !it.routes.refusals.is_empty())
    {
        refused.push(reach.policy.shown_name());
        diagnostics.extend_from_slice(&reach.routes.refusals);
    }
    diagnostics.extend(fleet.refused.iter().map(|(_, error)| error.clone()));
    DryRun {
        verdicts,
        diagnostics,
        refused,
        doubts,
        secret_fields: secret_fields.into_iter().flatten().collect(),
    }
}

/// Most clusters get the verdicts of the one before, so a large fleet keeps few of its own.
fn share_judgements(verdicts: &mut [Verdict], earlier: &[Verdict]) {
    for (own, other) in verdicts.iter_mut().rev().zip(earlier.iter().rev()) {
        if own.judgement.is_like(&other.judgement) {
            own.judgement = other.judgement.clone();
        }
    }
}
