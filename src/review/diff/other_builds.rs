//! Objects that differ outside a build.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rustc_hash::FxHashSet;

use super::effect::{EffectGroup, EffectKind};
use super::hub_edit::differing;
use super::situation::PolicyVersions;
use crate::api::compare::{self, ObjectChange};
use crate::api::kube::object::Identity;
use crate::api::ocm::api::CLUSTER_GROUP;
use crate::api::ocm::binding::Binding;
use crate::api::ocm::binding::named_policies;
use crate::api::ocm::borrowed::Borrowed;
use crate::api::ocm::cluster::ManagedCluster;
use crate::api::ocm::cluster_set::ClusterSet;
use crate::api::ocm::dependency::Awaited;
use crate::api::ocm::policy::Policy;
use crate::api::ocm::policy_set::PolicySet;
use crate::files::name_of;
use crate::fleet::PolicyReach;
use crate::fleet::simulation::{AFTER, BEFORE};
use crate::project::Supplier;
use crate::work;
use crate::yaml::{Node, Text};

/// The objects that differ in one root.
pub(super) struct RootChange<'a> {
    path: &'a Path,
    pub hubs: &'a [Text],
    /// Before and after.
    pub versions: [Vec<Node>; 2],
}

pub(super) fn changes_by_root(suppliers: &[Vec<Supplier>; 2]) -> Vec<RootChange<'_>> {
    let mut by_path: BTreeMap<&Path, [Option<&Supplier>; 2]> = BTreeMap::new();
    for (side, suppliers) in suppliers.iter().enumerate() {
        for supplier in suppliers {
            by_path.entry(&supplier.path).or_default()[side] = Some(supplier);
        }
    }
    let changes = work::map(&Vec::from_iter(by_path), 2, |&(path, sides)| {
        let [old, new] = sides.map(|it| it.map_or(&[][..], |it| &it.objects));
        let mut versions = [Vec::new(), Vec::new()];
        for [before, after] in differing(old, new) {
            versions[BEFORE].extend(before.into_iter().cloned());
            versions[AFTER].extend(after.into_iter().cloned());
        }
        let hubs = &sides[AFTER].or(sides[BEFORE])?.hubs;
        (versions != [[], []]).then_some(RootChange {
            path,
            hubs,
            versions,
        })
    });
    changes.into_iter().flatten().collect()
}

/// The changes of the clusters and of the objects that are `used`, unless they are `shown`.
pub(super) fn to_show(
    roots: &[RootChange],
    used: &BTreeSet<Identity>,
    shown: &[ObjectChange],
) -> Vec<ObjectChange> {
    let shown = FxHashSet::from_iter(shown.iter().map(|it| (&it.identity, it.change)));
    let is_wanted = |it: &&Node| ManagedCluster::of(it).is_some() || used.contains(&it.identity());
    let mut changes = Vec::new();
    for root in roots {
        let [old, new] = root
            .versions
            .each_ref()
            .map(|it| Vec::from_iter(it.iter().filter(is_wanted).cloned()));
        for mut change in compare::compare(&old, &new) {
            if !shown.contains(&(&change.identity, change.change)) {
                change.build = name_of(root.path);
                changes.push(change);
            }
        }
    }
    changes
}

/// A sentence if files that nothing applies have ManagedClusters, and differ.
pub(super) fn stray_clusters(strays: &[Node]) -> Option<String> {
    let cluster = strays.iter().find_map(ManagedCluster::of)?.0.identity();
    Some(format!(
        "The file of {cluster} differs, but it is neither the inventory nor part of a kustomization that is built."
    ))
}

/// Those of the objects that a build has no version of, of its own or borrowed.
pub(super) fn foreign<'a>(
    objects: impl Iterator<Item = &'a Node>,
    own: [&[Node]; 2],
    borrowed: &[Borrowed; 2],
) -> Vec<&'a Node> {
    let own = own.into_iter().flatten();
    // A build that brings any cluster sets or bindings of them is taken to bring all that it needs.
    let set_kinds = own.clone().filter(|it| is_about_sets(it));
    let set_kinds = FxHashSet::from_iter(set_kinds.map(Node::object_kind));
    let known = own.chain(borrowed.iter().flat_map(|it| &it.objects));
    let known = FxHashSet::from_iter(known.map(|it| (it.object_kind(), it.name())));
    let is_known = |it: &Node| {
        set_kinds.contains(it.object_kind()) || known.contains(&(it.object_kind(), it.name()))
    };
    objects.filter(|it| !is_known(it)).collect()
}

pub(super) fn doubt(versions: &PolicyVersions, foreign: &[&Node]) -> Option<EffectGroup> {
    let reach = versions.reaches[AFTER]?;
    let is_read = |object| versions.reads.iter().any(|it| it.may_give_placed(object));
    let object = foreign
        .iter()
        .find(|it| is_read(it) || goes_by(reach, it))?;
    let reason = format!(
        "It goes by {}, which differs outside its build. That matters if both reach one hub.",
        object.identity()
    );
    // What differs may be just what puts it on other clusters.
    Some(EffectGroup::new(
        EffectKind::Undetermined,
        reason,
        0..reach.modes.len(),
    ))
}

fn is_about_sets(object: &Node) -> bool {
    ClusterSet::of(object).is_some() || object.is_a(CLUSTER_GROUP, "ManagedClusterSetBinding")
}

fn goes_by(reach: &PolicyReach, object: &Node) -> bool {
    let policy = reach.policy;
    if let Some(other) = Policy::of(object) {
        let has_template = |kind, name| {
            let mut objects = other.templates().map(|template| template.object());
            objects.any(|it| it.object_kind() == kind && it.name() == name)
        };
        return policy
            .dependencies()
            .any(|it| match it.awaited(policy.namespace()) {
                Awaited::Policy { namespace, name } => {
                    name == other.name() && ["", namespace].contains(&other.namespace())
                }
                Awaited::OnCluster { kind, name } => has_template(kind, name),
                Awaited::Set { .. } => false,
            });
    }
    if !["", policy.namespace()].contains(&object.namespace()) {
        return false;
    }
    if Binding::of(object).is_some() || PolicySet::of(object).is_some() {
        let names = named_policies(object);
        return names.iter().any(|name| name.text() == policy.name());
    }
    is_about_sets(object)
        || (object.placement_kind().is_some() && reach.routes.is_bound_to(object.name()))
}
