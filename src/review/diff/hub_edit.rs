//! What a change does to the hub's own objects, which placements and templates go by.

use std::collections::{BTreeMap, BTreeSet};

use crate::api::kube::object::Identity;
use crate::api::ocm::api::CLUSTER_GROUP;
use crate::api::ocm::cluster_set::ClusterSet;
use crate::api::ocm::policy::Policy;
use crate::api::secret;
use crate::template::Read;
use crate::yaml::Node;

pub(super) struct HubEdit<'a> {
    /// One version of each object that is added, removed or changed.
    changed: Vec<&'a Node>,
    /// Those that are templates outside any Policy.
    bare_templates: Vec<&'a Node>,
    pub gone: Vec<&'a Node>,
    /// The same for the objects in policies. The hub is often a managed cluster too.
    changed_in_policies: Vec<&'a Node>,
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
            changed,
            bare_templates,
            gone,
            changed_in_policies: versions.map(|versions| versions.concat()[0]).collect(),
            rebound,
        }
    }

    pub fn changes_cluster_sets_of(&self, namespace: &str) -> bool {
        self.rebound.contains("") || self.rebound.contains(namespace)
    }

    /// The first changed object that hub templates may read.
    pub fn read_by(&self, reads: &[Read]) -> Option<&'a Node> {
        let is_read = |object: &&Node| reads.iter().any(|read| read.may_give(object));
        self.changed.iter().copied().find(is_read)
    }

    /// The first changed object from which a controller makes a Secret that they may read.
    pub fn maker_read_by(&self, reads: &[Read]) -> Option<&'a Node> {
        let mut makers = self
            .changed
            .iter()
            .filter(|it| secret::made_by(it).is_some());
        makers
            .find(|it| reads.iter().any(|read| read.may_give(it)))
            .copied()
    }

    /// The first such object that a policy would change, if it were enforced on the hub.
    pub fn read_from_a_policy(&self, reads: &[Read]) -> Option<&'a Node> {
        let is_read = |object: &&Node| reads.iter().any(|read| read.may_give_placed(object));
        self.changed_in_policies.iter().copied().find(is_read)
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
