//! Objects that differ outside a build, and that its policies go by if both reach one hub.

use rustc_hash::FxHashSet;

use super::effect::{EffectGroup, EffectKind};
use super::situation::AFTER;
use super::situation::PolicyVersions;
use crate::api::ocm::api::CLUSTER_GROUP;
use crate::api::ocm::binding::Binding;
use crate::api::ocm::binding::named_policies;
use crate::api::ocm::cluster_set::ClusterSet;
use crate::api::ocm::dependency::Awaited;
use crate::api::ocm::policy::Policy;
use crate::api::ocm::policy_set::PolicySet;
use crate::fleet::PolicyReach;
use crate::yaml::Node;

/// Those of the objects that a build has no version of.
pub(super) fn foreign<'a>(objects: &[&'a Node], own: [&[Node]; 2]) -> Vec<&'a Node> {
    // A build that brings any cluster sets or bindings of them is taken to bring all that it needs.
    let key = |object: &Node| {
        let name = if is_about_sets(object) {
            ""
        } else {
            object.name()
        };
        (object.object_kind().to_string(), name.to_string())
    };
    let own = FxHashSet::from_iter(own.into_iter().flatten().map(key));
    let objects = objects.iter().copied();
    objects.filter(|it| !own.contains(&key(it))).collect()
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
