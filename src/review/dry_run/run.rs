//! All the policies of some sources on all the clusters that have an export.

use rustc_hash::FxHashMap;

use super::delivery::{deliver, doubt_collisions};
use super::dependencies::settle;
use super::verdict::Verdict;
use crate::api::ocm::policy::Policy;
use crate::diagnostic::{Diagnostic, Sources};
use crate::fleet::compliance::SecretFields;
use crate::fleet::delivery::{self, Findings, Replica, kept};
use crate::fleet::snapshot::Snapshot;
use crate::fleet::{Doubt, Fleet, FleetOptions};
use crate::project::Build;
use crate::review::fights::FightSearch;
use crate::work;
use crate::yaml::Text;

#[derive(Default)]
pub struct DryRun {
    /// By cluster, and then in the order of the sources.
    pub verdicts: Vec<Verdict>,
    /// The mistakes in templates, the fights, and what the hub refuses of a Policy.
    pub diagnostics: Vec<Diagnostic>,
    pub has_refusals: bool,
    /// The fights that depend on something unknown.
    pub doubts: Vec<Doubt>,
    /// With the name of their cluster.
    secret_fields: Vec<(Text, SecretFields)>,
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
        all.has_refusals |= run.has_refusals;
        all.doubts.append(&mut run.doubts);
        for (cluster, fields) in run.secret_fields {
            secret_fields.entry(cluster).or_default().append(fields);
        }
    }
    for verdict in &mut all.verdicts {
        if let Some(fields) = secret_fields.get(&verdict.cluster) {
            for write in &mut verdict.judgement.writes {
                fields.mark(write);
            }
        }
    }
    all.verdicts.sort_by(|a, b| a.cluster.cmp(&b.cluster));
    all
}

/// The dry run of one build.
pub fn judge(fleet: &Fleet, sources: &Sources) -> DryRun {
    let surroundings = fleet.surroundings();
    let mut spokes = Vec::new();
    for (index, cluster) in fleet.clusters().iter().enumerate() {
        spokes.extend(
            fleet
                .snapshot
                .spoke(cluster)
                .map(|export| (index, cluster, export)),
        );
    }
    let by_policy = work::map(&fleet.policies, 2, |reach| {
        let policy = reach.policy;
        let mut resolver = fleet.resolver(policy);
        let mut findings = Findings::new(policy, sources, surroundings.shows_secrets);
        let (mut by_spoke, mut secret_fields) = (Vec::new(), Vec::new());
        for &(index, cluster, export) in &spokes {
            let placing = reach.routes.placing(index);
            let received = (!placing.is_absent()).then(|| resolver.on(cluster, Some(export)));
            let mut fields = SecretFields::default();
            for (position, written) in policy.templates().enumerate() {
                fields.add(written, received.as_ref().map(|it| &it[position]));
            }
            secret_fields.push((cluster.name.clone(), fields));
            by_spoke.push(received.map(|received| {
                kept::count(received.size());
                findings.add(&received, &cluster.name);
                let replica = Replica::new(policy, placing, &received);
                let mut templates = deliver(&replica, (&cluster.name, export), surroundings);
                for (position, template) in templates.iter_mut().enumerate() {
                    template.verdict.failures = findings.failures(position, &received[position]);
                }
                templates
            }));
        }
        (by_spoke, (findings.finish(), secret_fields))
    });
    let (mut delivered, (findings, secret_fields)): (Vec<_>, (Vec<_>, Vec<_>)) =
        by_policy.into_iter().unzip();

    let (mut search, mut verdicts) = (FightSearch::new(fleet), Vec::new());
    for (column, &(index, _, export)) in spokes.iter().enumerate() {
        let mut own = Vec::from_iter(delivered.iter_mut().map(|row| row[column].take()));
        doubt_collisions(&mut own);
        verdicts.append(&mut settle(own, fleet, export));
        search.on(index);
    }
    let (mut fights, doubts) = search.finish();
    let has_bare = fleet.bare_from() < fleet.policies.len();
    for fight in &mut fights {
        if !fleet.snapshot.knows_hub && fight.details.policies.len() > 1 && !has_bare {
            *fight.help.get_or_insert_default() +=
                "; only `--inventory` tells where they are placed";
        }
    }
    let mut diagnostics = delivery::merge(findings.into_iter().flatten());
    diagnostics.extend(fights);
    let mut refusals = Vec::from_iter(fleet.policies.iter().flat_map(|it| &it.routes.refusals));
    refusals.extend(fleet.refused.iter().map(|(_, error)| error));
    diagnostics.extend(refusals.iter().copied().cloned());
    DryRun {
        verdicts,
        diagnostics,
        has_refusals: !refusals.is_empty(),
        doubts,
        secret_fields: secret_fields.into_iter().flatten().collect(),
    }
}
