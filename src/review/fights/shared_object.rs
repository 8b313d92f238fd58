//! Sorting the demands of one cluster by the object that they are about.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::demand::{Demand, Namespaces};
use crate::api::ocm::namespace_selector::NamespaceSelector;
use crate::template::{Lookup, ObjectKind, Wanted};
use crate::yaml::{self, Node};

/// An object that several demands are about.
pub(super) struct SharedObject<'a> {
    pub name: &'a str,
    pub namespace: ObjectNamespace<'a>,
    /// By policy, and then by place.
    pub demands: Vec<&'a Demand>,
    /// Whether it is a demand on the object, followed by one that forbids its namespace.
    pub is_over_namespace: bool,
}

/// A namespace, or any that a selector finds.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ObjectNamespace<'a> {
    /// A pattern, if it comes from a selector, stands for a name that fits it.
    pub name: &'a str,
    /// The label selector that it is taken to satisfy, if any.
    labels: String,
}

#[derive(Default)]
struct OfKind<'a> {
    by_name: BTreeMap<&'a str, Vec<usize>>,
    nameless: Vec<usize>,
}

pub(super) fn shared_objects<'a>(
    demands: &[&'a Demand],
    cluster: &'a dyn Lookup,
) -> Vec<SharedObject<'a>> {
    // A version does not make another object.
    let mut kinds: BTreeMap<(&str, &str), OfKind> = BTreeMap::new();
    for (position, demand) in demands.iter().enumerate() {
        let object = &demand.object;
        let of_kind = kinds
            .entry((object.group(), object.object_kind()))
            .or_default();
        match object.name() {
            "" => of_kind.nameless.push(position),
            name => of_kind.by_name.entry(name).or_default().push(position),
        }
    }
    let mut shared_objects = over_namespaces(demands);
    for mut of_kind in kinds.into_values() {
        let existing = existing(demands, &of_kind.nameless, cluster);
        for name in existing.keys() {
            of_kind.by_name.entry(name).or_default();
        }
        for (name, named) in of_kind.by_name {
            if named.len() + of_kind.nameless.len() < 2 {
                continue;
            }
            let also_in = existing.get(name).map_or(&[][..], Vec::as_slice);
            for (namespace, mut positions) in by_namespace(demands, &named, also_in) {
                let nameless = of_kind.nameless.iter().copied();
                positions.extend(nameless.filter(|&it| reaches(demands[it], &namespace)));
                if positions.len() > 1 {
                    let mut demands = Vec::from_iter(positions.iter().map(|&it| demands[it]));
                    demands.sort_by_key(|demand| (demand.origin.0, demand.origin.1.start));
                    shared_objects.push(SharedObject {
                        name,
                        namespace,
                        demands,
                        is_over_namespace: false,
                    });
                }
            }
        }
    }
    shared_objects
}

fn over_namespaces<'a>(demands: &[&'a Demand]) -> Vec<SharedObject<'a>> {
    let forbidding = demands
        .iter()
        .filter_map(|&it| Some((it.forbidden_namespace()?, it)));
    let forbidding = FxHashMap::from_iter(forbidding);
    let mut shared_objects = Vec::new();
    if forbidding.is_empty() {
        return shared_objects;
    }
    for &demand in demands {
        if let Some(name) = demand.needed_namespace()
            && let Some(&other) = forbidding.get(name)
        {
            shared_objects.push(SharedObject {
                name: &demand.name,
                namespace: ObjectNamespace {
                    name,
                    labels: String::new(),
                },
                demands: vec![demand, other],
                is_over_namespace: true,
            });
        }
    }
    shared_objects
}

/// By name, the namespaces of the exported objects that two selectors may both find.
fn existing<'a>(
    demands: &[&Demand],
    nameless: &[usize],
    cluster: &'a dyn Lookup,
) -> FxHashMap<&'a str, Vec<&'a str>> {
    let mut existing: FxHashMap<_, Vec<_>> = FxHashMap::default();
    if let [first, _, ..] = nameless {
        let object = &demands[*first].object;
        let kind = ObjectKind::new(object.api_version(), object.object_kind());
        for stored in cluster.list_with(kind, "", Wanted::Any).unwrap_or_default() {
            let namespaces = existing.entry(stored.object.name()).or_default();
            namespaces.push(stored.object.namespace());
        }
    }
    existing
}

/// The demands on one name, for each namespace that any of them, or `also_in`, speaks of.
fn by_namespace<'a>(
    demands: &[&'a Demand],
    named: &[usize],
    also_in: &[&'a str],
) -> BTreeMap<ObjectNamespace<'a>, Vec<usize>> {
    let plain = |name| ObjectNamespace {
        name,
        labels: String::new(),
    };
    let mut found = BTreeMap::from_iter(also_in.iter().map(|name| (plain(*name), Vec::new())));
    let mut selecting = Vec::new();
    for &position in named {
        match &demands[position].namespaces {
            Namespaces::Known(names) => {
                for name in names {
                    found.entry(plain(name)).or_default().push(position);
                }
            }
            Namespaces::Selected(selector) => {
                selecting.push(position);
                let selector = NamespaceSelector(selector);
                let mut patterns = Vec::from_iter(selector.included().iter().map(Node::text));
                if patterns.is_empty() {
                    patterns.push("*");
                }
                for name in patterns {
                    let labels = label_terms(selector);
                    found.entry(ObjectNamespace { name, labels }).or_default();
                }
            }
        }
    }
    for (namespace, positions) in &mut found {
        let selecting = selecting.iter().copied();
        positions.extend(selecting.filter(|&it| reaches(demands[it], namespace)));
    }
    found
}

fn reaches(demand: &Demand, namespace: &ObjectNamespace) -> bool {
    match &demand.namespaces {
        Namespaces::Known(names) => {
            let found = names.binary_search_by(|name| name.as_str().cmp(namespace.name));
            found.is_ok()
        }
        Namespaces::Selected(selector) => {
            let selector = NamespaceSelector(selector);
            let labels = label_terms(selector);
            !namespace.name.is_empty()
                && selector.admits(namespace.name) == Ok(true)
                && (labels.is_empty() || labels == namespace.labels)
        }
    }
}

/// Empty if any labels will do.
fn label_terms(selector: NamespaceSelector) -> String {
    let labels = selector.labels();
    if labels.children().all(Node::is_empty) {
        return String::new();
    }
    yaml::emit(&labels)
}
