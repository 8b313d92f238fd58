//! Joining the units that must change together or not at all: a rule, and all that refers to it.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::units::{RuleReference, Unit};
use crate::diagnostic::{Code, Diagnostic};

/// A unit that ships a rule of some name.
struct Definer<'a> {
    unit: usize,
    namespace: &'a str,
}

pub(super) fn connect(mut units: Vec<Unit>) -> Vec<Vec<Unit>> {
    let (links, obstacles) = links(&units);
    for (unit, obstacle) in obstacles {
        units[unit].obstacles.push(obstacle);
    }
    let mut leaders = Vec::from_iter(0..units.len());
    for (user, definer) in links {
        units[definer].is_shared |= units[definer].file != units[user].file;
        let (a, b) = (leader(&mut leaders, user), leader(&mut leaders, definer));
        leaders[a.max(b)] = a.min(b);
    }
    let mut groups: BTreeMap<usize, Vec<Unit>> = BTreeMap::new();
    for (index, unit) in units.into_iter().enumerate() {
        groups
            .entry(leader(&mut leaders, index))
            .or_default()
            .push(unit);
    }
    groups.into_values().collect()
}

fn leader(leaders: &mut [usize], mut index: usize) -> usize {
    while leaders[index] != index {
        leaders[index] = leaders[leaders[index]];
        index = leaders[index];
    }
    index
}

type Link = (usize, usize);

/// Each unit with one that it depends on, and the references that no unit certainly meets.
fn links(units: &[Unit]) -> (Vec<Link>, Vec<(usize, Diagnostic)>) {
    let mut by_name: FxHashMap<&str, Vec<Definer>> = FxHashMap::default();
    let mut in_own_site = FxHashMap::default();
    let mut by_place = FxHashMap::default();
    for (index, unit) in units.iter().enumerate() {
        by_place.insert(unit.document.span, index);
        for shipped in &unit.rules {
            let (site, namespace, name) =
                (shipped.site, shipped.rule.namespace(), shipped.rule.name());
            by_name.entry(name).or_default().push(Definer {
                unit: index,
                namespace,
            });
            in_own_site.insert((site, Some(namespace), name), index);
        }
    }
    let (mut links, mut obstacles) = (Vec::new(), Vec::new());
    for (index, unit) in units.iter().enumerate() {
        links.extend(unit.included.iter().map(|span| (index, by_place[span])));
        for reference in &unit.references {
            let key = (
                reference.site,
                reference.namespace.as_deref(),
                reference.name.as_str(),
            );
            if let Some(&definer) = in_own_site.get(&key) {
                links.push((index, definer));
                continue;
            }
            let namesakes = by_name
                .get(reference.name.as_str())
                .map_or(&[][..], Vec::as_slice);
            let (definers, obstacle) = in_other_sites(reference, namesakes);
            links.extend(definers.into_iter().map(|definer| (index, definer)));
            if unit.obstacles.is_empty() {
                obstacles
                    .extend(obstacle.map(|obstacle| (index, obstacle.or_at(unit.document.span))));
            }
        }
    }
    (links, obstacles)
}

/// The units whose rule a reference may mean, and an obstacle unless it certainly means one of
/// them.
fn in_other_sites(
    reference: &RuleReference,
    namesakes: &[Definer],
) -> (Vec<usize>, Option<Diagnostic>) {
    let (name, namespace) = (&reference.name, reference.namespace.as_deref());
    let is_exact = |definer: &&Definer| Some(definer.namespace) == namespace;
    let is_possible = |definer: &&Definer| {
        is_exact(definer) || definer.namespace.is_empty() || namespace.is_none_or(str::is_empty)
    };
    let possible: Vec<usize> = namesakes
        .iter()
        .filter(is_possible)
        .map(|definer| definer.unit)
        .collect();
    let (why, help) = if namesakes.iter().any(|definer| is_exact(&definer)) {
        return (possible, None);
    } else if possible.is_empty() {
        let place = [namespace.unwrap_or_default(), name].join("/");
        let help = "add the directory that defines it to the paths, or convert it by hand and \
            bind to the Placement";
        (
            format!(
                "the PlacementRule {} is not among the files",
                place.trim_start_matches('/')
            ),
            help,
        )
    } else {
        let help =
            "set `metadata.namespace` on both, or `namespace` in a kustomization that lists them";
        (
            format!("this names a rule `{name}`, but one of the two has no known namespace"),
            help,
        )
    };
    (
        possible,
        Some(Code::NotMigrated.at(reference.span, why).help(help)),
    )
}
