//! Proving on an inventory that every placement keeps its clusters.
//!
//! Bindings keep their subjects, so every policy stays on its clusters if every bound placement
//! does.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::options::Options;
use super::proof::would_use_global;
use super::set_binding::global_binding;
use super::site::Site;
use super::units::{Unit, source_of};
use crate::api::ocm::api::PlacementKey;
use crate::api::ocm::binding::Binding;
use crate::diagnostic::{Code, Diagnostic, Report, Span};
use crate::fleet::placement::{Hub, Schedule, Verdict};
use crate::fleet::snapshot::Inventory;
use crate::yaml::Node;

pub(super) fn prove(
    sites: &[Site],
    units: &[&Unit],
    inventory: &Inventory,
    options: &Options,
    report: &mut Report,
) {
    check_hub_bindings(sites, units, inventory, report);
    let rules = units.iter().flat_map(|unit| &unit.rules);
    let mut pairs: Vec<(&Node, &Node)> = rules
        .map(|shipped| (&shipped.rule, &shipped.placement))
        .collect();
    let namespaces: BTreeSet<&str> = pairs.iter().map(|(rule, _)| rule.namespace()).collect();
    pairs.extend(
        placements_of_the_hub(inventory, &namespaces).map(|placement| (placement, placement)),
    );

    // Sites may have different rules of one name, so each is scheduled under its number.
    let schedule = |placements: Vec<&Node>, bindings: Vec<Node>| {
        let numbered = placements.into_iter().enumerate();
        let mut sources: Vec<Node> = numbered
            .map(|(number, object)| object.with_path(&["metadata", "name"], format!("#{number}")))
            .collect();
        let keys: Vec<PlacementKey> = sources.iter().filter_map(PlacementKey::of).collect();
        sources.extend(bindings);
        Hub::new(inventory, &sources, options.now).schedule(&keys)
    };
    let before = schedule(pairs.iter().map(|(old, _)| *old).collect(), Vec::new());
    let after = schedule(
        pairs.iter().map(|(_, new)| *new).collect(),
        namespaces.into_iter().map(global_binding).collect(),
    );
    for (index, (object, _)) in pairs.iter().enumerate() {
        if let Some(error) = movement(object, &before[index], &after[index], inventory) {
            report.push(error);
        }
    }
}

/// The bound Placements of the inventory that binding these namespaces could widen.
fn placements_of_the_hub<'a>(
    inventory: &'a Inventory,
    namespaces: &BTreeSet<&str>,
) -> impl Iterator<Item = &'a Node> {
    let bindings = inventory.objects.iter().filter_map(Binding::of);
    let bound: FxHashSet<PlacementKey> = bindings.filter_map(Binding::placement).collect();
    inventory.objects.iter().filter(move |object| {
        namespaces.contains(object.namespace())
            && would_use_global(object)
            && PlacementKey::of(object).is_some_and(|key| bound.contains(&key))
    })
}

/// The error for a placement that would not certainly select the clusters that it does today.
fn movement(
    object: &Node,
    before: &Schedule,
    after: &Schedule,
    inventory: &Inventory,
) -> Option<Diagnostic> {
    let may_move = |&index: &usize| {
        let verdicts = (before.verdicts[index], after.verdicts[index]);
        !matches!(
            verdicts,
            (Verdict::In, Verdict::In) | (Verdict::Out(_), Verdict::Out(_))
        )
    };
    let moved: Vec<usize> = (0..inventory.clusters.len()).filter(may_move).collect();
    let first = *moved.first()?;
    let cluster = &inventory.clusters[first];
    let (verb, why) = match (before.verdicts[first], after.verdicts[first]) {
        (Verdict::Unknown(_), _) => ("may move on", before.explain(cluster, first)),
        (_, Verdict::Unknown(_)) => ("may move on", after.explain(cluster, first)),
        (Verdict::In, _) => ("would leave", after.explain(cluster, first)),
        _ => (
            "would also reach",
            format!("today {}", before.explain(cluster, first)),
        ),
    };
    let message = format!(
        "the policies of {} {verb} `{}`: {why}",
        object.identity(),
        cluster.name
    );
    let help = "nothing is written; `clusterSets` keeps a Placement from widening, and \
        `--tolerations all` keeps tainted clusters";
    let clusters = moved
        .iter()
        .map(|&index| inventory.clusters[index].name.clone())
        .collect();
    Some(
        Code::MigrationUnproved
            .at(object.span, message)
            .on_clusters(clusters)
            .help(help),
    )
}

/// Reports each binding that only the hub has, and that would be left pointing at a deleted rule.
fn check_hub_bindings(sites: &[Site], units: &[&Unit], inventory: &Inventory, report: &mut Report) {
    let rules: FxHashSet<PlacementKey> = units
        .iter()
        .flat_map(|unit| &unit.rules)
        .map(|shipped| shipped.key())
        .collect();
    let changing: FxHashSet<Span> = units.iter().map(|unit| unit.document.span).collect();
    let shipped = sites.iter().flat_map(|site| &site.build.shipped);
    let rebound: FxHashSet<_> = shipped
        .filter(|each| changing.contains(&source_of(each).span))
        .map(|each| each.object.identity())
        .collect();
    for binding in inventory.objects.iter().filter_map(Binding::of) {
        if let Some(rule) = binding.placement()
            && rules.contains(&rule)
            && !rebound.contains(&binding.0.identity())
        {
            let message = format!(
                "on the hub, {} also uses {rule}, but it is not among the files",
                binding.0.identity()
            );
            let help = "nothing is written; add its file to the paths, or delete it from the hub";
            report.push(
                Code::MigrationUnproved
                    .at(binding.0.span, message)
                    .help(help),
            );
        }
    }
}
