//! All the policies of some sources on all the clusters that have an export.

use rustc_hash::{FxHashMap, FxHashSet};

use super::delivery::{Delivery, doubt_collisions};
use super::dependencies::{Background, settle};
use super::secret_fields::SecretFields;
use super::verdict::Verdict;
use crate::api::ocm::dependency_graph::sets_among;
use crate::api::ocm::policy::Policy;
use crate::diagnostic::{Diagnostic, Sources};
use crate::fleet::delivery::{
    self, Arrival, Doubt, Exports, Findings, Resolver, Surroundings, kept,
};
use crate::fleet::placement::{Hub, Preview};
use crate::fleet::snapshot::{Cluster, Export, Inventory, Overlay};
use crate::review::check;
use crate::review::fights::FightSearch;
use crate::work;
use crate::yaml::{Node, Text};

/// What a dry run is made on.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    /// Only its clusters that have a spoke are judged.
    pub inventory: &'a Inventory,
    /// Whether the inventory is a hub's export. If not, it gives only the clusters' names and
    /// spokes, and every policy goes to each.
    pub knows_hub: bool,
    pub now: Option<jiff::Timestamp>,
    /// Whether reasons, messages and names may quote secret values.
    pub shows_secrets: bool,
}

impl Scene<'_> {
    /// Its exports, indexed.
    pub fn exports(&self) -> Exports {
        let mut exports = Exports::new(Some(self.inventory));
        if !self.knows_hub {
            exports.hub = Export::absent();
        }
        exports
    }
}

#[derive(Default)]
pub struct DryRun {
    /// By cluster, and then in the order of the sources.
    pub verdicts: Vec<Verdict>,
    /// The mistakes in templates, the fights, and what the hub refuses of a Policy.
    pub diagnostics: Vec<Diagnostic>,
    /// The fights that depend on something unknown.
    pub doubts: Vec<Doubt>,
    /// With the name of their cluster.
    secret_fields: Vec<(Text, SecretFields)>,
}

/// A cluster that has an export.
struct Spoke<'a> {
    cluster: &'a Cluster,
    export: &'a Export,
    /// For each policy, how it gets there.
    arrivals: Vec<Option<Arrival>>,
}

/// Judges what each build ships, apart from the others. A build's name may be empty.
///
/// A ConfigurationPolicy outside any Policy goes to every cluster.
pub fn dry_run(builds: &[(&str, &[Node])], on: (Scene, &Exports), sources: &Sources) -> DryRun {
    let runs = work::map(builds, 2, |(_, objects)| judge_build(objects, on, sources));
    let mut all = DryRun::default();
    let mut secret_fields: FxHashMap<Text, SecretFields> = FxHashMap::default();
    for (mut run, (name, _)) in runs.into_iter().zip(builds) {
        for verdict in &mut run.verdicts {
            verdict.build = (*name).into();
        }
        all.verdicts.append(&mut run.verdicts);
        all.diagnostics.append(&mut run.diagnostics);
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

fn judge_build(objects: &[Node], (scene, exports): (Scene, &Exports), sources: &Sources) -> DryRun {
    let inventory = scene.inventory;
    let wrappers = Vec::from_iter(objects.iter().filter_map(Policy::around));
    let policies = Policy::distinct_among(objects);
    let wrapped_from = policies.len();
    let policies = Vec::from_iter(policies.into_iter().chain(wrappers.iter().map(Policy)));
    let hub = Overlay::new(objects, &exports.hub);
    let surroundings = Surroundings {
        hub: &hub,
        now: scene.now,
        shows_secrets: scene.shows_secrets,
    };
    let resolver = |policy| {
        if scene.knows_hub {
            Resolver::new(policy, surroundings)
        } else {
            Resolver::new(policy, surroundings).without_labels()
        }
    };
    let spokes = spokes(scene, objects, exports, &policies, wrapped_from);

    let positions = Vec::from_iter(0..policies.len());
    let by_policy = work::map(&positions, 2, |&position| {
        let policy = policies[position];
        let mut resolver = resolver(policy);
        let mut findings = Findings::new(policy, sources, scene.shows_secrets);
        let (mut deliveries, mut secret_fields) = (Vec::new(), Vec::new());
        for spoke in &spokes {
            let (arrival, name) = (spoke.arrivals[position], &spoke.cluster.name);
            let received = arrival.map(|_| resolver.on(spoke.cluster, Some(spoke.export)));
            let mut fields = SecretFields::default();
            for (index, written) in policy.templates().enumerate() {
                fields.add(written, received.as_ref().map(|it| &it[index]));
            }
            secret_fields.push((name.clone(), fields));
            deliveries.push(arrival.zip(received).map(|(arrival, received)| {
                kept::count(received.size());
                findings.add(&received, name);
                let to = (name, spoke.export as _);
                let mut delivery = Delivery::new((policy, &received), to, arrival, surroundings);
                for (index, template) in delivery.templates.iter_mut().enumerate() {
                    template.verdict.failures = findings.failures(index, &received[index]);
                }
                delivery
            }));
        }
        (deliveries, (findings.finish(), secret_fields))
    });
    let (mut deliveries, (findings, secret_fields)): (Vec<_>, (Vec<_>, Vec<_>)) =
        by_policy.into_iter().unzip();

    let sets = sets_among(inventory.objects.iter().chain(objects));
    let names = FxHashSet::from_iter(policies.iter().map(|it| (it.namespace(), it.name())));
    let mut search = FightSearch::new(&policies, &sets, resolver).with_bare_templates(wrapped_from);
    let mut verdicts = Vec::new();
    for (index, spoke) in spokes.iter().enumerate() {
        let mut own = Vec::from_iter(deliveries.iter_mut().filter_map(|row| row[index].take()));
        doubt_collisions(&mut own);
        let background = Background {
            sets: &sets,
            is_in_sources: &|namespace, name| names.contains(&(namespace, name)),
            export: spoke.export,
        };
        verdicts.append(&mut settle(own, &background));
        let arrival = |position: usize| spoke.arrivals[position];
        search.on(spoke.cluster, Some(spoke.export), arrival);
    }
    let (mut fights, doubts) = search.finish();
    for fight in &mut fights {
        if !scene.knows_hub && fight.details.policies.len() > 1 && wrappers.is_empty() {
            *fight.help.get_or_insert_default() +=
                "; only `--inventory` tells where they are placed";
        }
    }
    let mut diagnostics = delivery::merge(findings.into_iter().flatten());
    diagnostics.extend(fights);
    for policy in &policies[..wrapped_from] {
        // What is wrong with a template is in its verdict.
        diagnostics.extend(check::refusals(&policy.with_templates([])));
    }
    DryRun {
        verdicts,
        diagnostics,
        doubts,
        secret_fields: secret_fields.into_iter().flatten().collect(),
    }
}

/// The policies from the position `wrapped_from` on stand for bare templates.
fn spokes<'a>(
    scene: Scene<'a>,
    objects: &[Node],
    exports: &'a Exports,
    policies: &[Policy],
    wrapped_from: usize,
) -> Vec<Spoke<'a>> {
    let place = || Preview::new(&Hub::new(scene.inventory, objects, scene.now), objects);
    let preview = scene.knows_hub.then(place);
    let mut spokes = Vec::new();
    for (index, cluster) in scene.inventory.clusters.iter().enumerate() {
        let Some(export) = exports.of(cluster) else {
            continue;
        };
        let arrival = |(position, policy): (usize, &Policy)| match &preview {
            Some(preview) if position < wrapped_from => {
                let reach = preview.policy(policy.namespace(), policy.name())?;
                Arrival::of(reach, preview.clusters, index)
            }
            _ => (!policy.is_disabled()).then_some(Arrival::PLAIN),
        };
        spokes.push(Spoke {
            cluster,
            export,
            arrivals: policies.iter().enumerate().map(arrival).collect(),
        });
    }
    spokes
}
