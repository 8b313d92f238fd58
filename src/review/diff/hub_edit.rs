//! What a change does to the hub's own objects, which placements and templates go by.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use crate::api::kube::object::Identity;
use crate::api::ocm::api::CLUSTER_GROUP;
use crate::api::ocm::cluster_set::ClusterSet;
use crate::api::ocm::policy::Policy;
use crate::api::secret;
use crate::template::Read;
use crate::yaml::Node;

pub(super) struct HubEdit<'a> {
    /// One version of each object that is added, removed or changed.
    changed: Readable<'a>,
    /// Those that are templates outside any Policy.
    bare_templates: Vec<&'a Node>,
    pub gone: Vec<&'a Node>,
    /// The same for the objects in policies. The hub is often a managed cluster too.
    changed_in_policies: Readable<'a>,
    /// The namespaces whose cluster sets may change; an empty one stands for all.
    rebound: BTreeSet<&'a str>,
}

impl<'a> HubEdit<'a> {
    /// `others` has the objects that differ between the two inventories.
    pub fn between(old: Vec<&'a Node>, new: Vec<&'a Node>, others: &'a [Node]) -> Self {
        let (mut changed, mut gone, mut rebound) = (Vec::new(), Vec::new(), BTreeSet::new());
        let (mut old_content, mut new_content) = (Vec::new(), Vec::new());
        for [before, after] in differing(old, new) {
            old_content.extend(before.iter().flat_map(|object| managed_objects(object)));
            new_content.extend(after.iter().flat_map(|object| managed_objects(object)));
            let object = after.last().or(before.last()).expect("one side has it");
            changed.push(*object);
            if after.is_empty() {
                gone.push(*object);
            }
        }
        let templates = changed
            .iter()
            .copied()
            .filter(|it| Policy::around(it).is_some());
        let bare_templates = templates.collect();
        changed.extend(others);
        for object in &changed {
            if ClusterSet::of(object).is_some() {
                rebound.insert("");
            } else if object.is_a(CLUSTER_GROUP, "ManagedClusterSetBinding") {
                rebound.insert(object.namespace());
            }
        }
        let versions = differing(old_content, new_content);
        Self {
            changed: Readable::new(changed),
            bare_templates,
            gone,
            changed_in_policies: Readable::new(versions.map(|it| it.concat()[0]).collect()),
            rebound,
        }
    }

    pub fn changes_cluster_sets_of(&self, namespace: &str) -> bool {
        self.rebound.contains("") || self.rebound.contains(namespace)
    }

    /// The first changed object that hub templates may read.
    pub fn read_by(&self, reads: &[Read]) -> Option<&'a Node> {
        self.changed.first(reads, Read::may_give)
    }

    /// The first changed object from which a controller makes a Secret that they may read.
    pub fn maker_read_by(&self, reads: &[Read]) -> Option<&'a Node> {
        let gives = |read: &Read, it: &Node| secret::made_by(it).is_some() && read.may_give(it);
        self.changed.first(reads, gives)
    }

    /// The first such object that a policy would change, if it were enforced on the hub.
    pub fn read_from_a_policy(&self, reads: &[Read]) -> Option<&'a Node> {
        self.changed_in_policies.first(reads, Read::may_give_placed)
    }

    /// A sentence for each changed object whose effect on the clusters is not followed.
    pub fn doubts(&self, new: &[Node]) -> Vec<String> {
        let mut doubts = Vec::new();
        for object in &self.bare_templates {
            doubts.push(format!(
                "{} differs, but it is in no Policy, so what it does where it is applied is not followed.",
                object.identity()
            ));
        }
        for namespace in self.gone.iter().filter(|it| it.is_a("", "Namespace")) {
            let mut policies = new.iter().filter_map(Policy::of);
            if policies.any(|policy| policy.namespace() == namespace.name()) {
                doubts.push(format!(
                    "{} is removed. If that deletes it from the hub, its policies go with it.",
                    namespace.identity()
                ));
            }
        }
        doubts
    }
}

/// Objects, filed for the reads of thousands of policies.
struct Readable<'a> {
    objects: Vec<&'a Node>,
    /// Their positions under each kind and each name that a read may find them by. An empty part
    /// stands for a read that does not spell it out.
    positions: FxHashMap<(&'a str, &'a str), Vec<usize>>,
    /// The positions of those that lack a kind or a name, which any read may give.
    incomplete: Vec<usize>,
}

impl<'a> Readable<'a> {
    fn new(objects: Vec<&'a Node>) -> Self {
        let (mut positions, mut incomplete) = (FxHashMap::<_, Vec<_>>::default(), Vec::new());
        for (position, object) in objects.iter().enumerate() {
            let made = secret::made_by(object).map(|name| ("Secret", name));
            for (kind, name) in made
                .into_iter()
                .chain([(object.object_kind(), object.name())])
            {
                if kind.is_empty() || name.is_empty() {
                    incomplete.push(position);
                }
                for key in [(kind, name), (kind, ""), ("", name), ("", "")] {
                    positions.entry(key).or_default().push(position);
                }
            }
        }
        Self {
            objects,
            positions,
            incomplete,
        }
    }

    fn first(&self, reads: &[Read], gives: impl Fn(&Read, &Node) -> bool) -> Option<&'a Node> {
        let mut found = Vec::new();
        for read in reads {
            let [kind, name] = [&read.kind, &read.name].map(|it| it.as_deref().unwrap_or(""));
            for list in self
                .positions
                .get(&(kind, name))
                .into_iter()
                .chain([&self.incomplete])
            {
                found.extend(
                    list.iter()
                        .copied()
                        .find(|&it| gives(read, self.objects[it])),
                );
            }
        }
        Some(self.objects[found.into_iter().min()?])
    }
}

/// For each identity under which the sides differ, what each has.
pub(super) fn differing<'a>(
    old: impl IntoIterator<Item = &'a Node>,
    new: impl IntoIterator<Item = &'a Node>,
) -> impl Iterator<Item = [Vec<&'a Node>; 2]> {
    let mut versions: BTreeMap<Identity, [Vec<&Node>; 2]> = BTreeMap::new();
    for object in old {
        versions.entry(object.identity()).or_default()[0].push(object);
    }
    for object in new {
        versions.entry(object.identity()).or_default()[1].push(object);
    }
    versions.into_values().filter(|[old, new]| old != new)
}

fn managed_objects(object: &Node) -> Vec<&Node> {
    let mut objects = Vec::new();
    for template in Policy::of(object).into_iter().flat_map(Policy::templates) {
        if let Some(policy) = template.as_configuration_policy() {
            // The controller writes only to objects that have a name.
            let all = policy.object_templates().map(|entry| entry.object());
            objects.extend(all.filter(|object| !object.name().is_empty()));
        }
    }
    objects
}
