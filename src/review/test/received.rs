//! A policy as one cluster receives it, for a golden file.

use crate::api::ocm::api::{POLICY_V1, RAW_TEMPLATES};
use crate::fleet::delivery::{Managed, Replica, ReplicaTemplate};
use crate::fleet::{Fleet, PolicyReach};
use crate::map;
use crate::template::Outcome;
use crate::yaml::Node;

/// The Policy with only its templates, or else why that is not known. A cluster's own templates stay as
/// they are written if it has no export.
pub(super) fn policy(fleet: &Fleet, reach: &PolicyReach, index: usize) -> Result<Node, String> {
    let (policy, cluster) = (reach.policy, &fleet.clusters()[index]);
    let export = fleet.snapshot.spoke(cluster);
    let received = fleet.resolver(policy).on(cluster, export.as_deref());
    let mut templates = Vec::new();
    for template in &Replica::new(policy, reach.routes.placing(index), &received).templates {
        templates.push(resolved(template, export.is_some())?);
    }
    Ok(map! {
        "apiVersion" => POLICY_V1,
        "kind" => "Policy",
        "metadata" => map! { "name" => policy.name(), "namespace" => policy.namespace() },
        "spec" => map! { "policy-templates" => Node::list(templates) },
    })
}

fn known<T>(outcome: &Outcome<T>, must_be_known: bool) -> Result<Option<&T>, String> {
    match outcome {
        Outcome::Done(result) => Ok(Some(result)),
        Outcome::Failed(failure) => Err(format!("a template fails: {}", failure.message)),
        Outcome::Undetermined(why) if must_be_known => Err(format!("it is undetermined: {why}")),
        Outcome::Undetermined(_) => Ok(None),
    }
}

/// The item of `policy-templates`, with whether the cluster enforces it.
fn resolved(template: &ReplicaTemplate, has_export: bool) -> Result<Node, String> {
    known(&template.received.hub, true)?;
    let mut spec = template.object["spec"].clone();
    match known(&template.received.managed, has_export)? {
        Some(Managed::Objects(entries)) => {
            let mut items = Vec::new();
            for entry in entries {
                match known(&entry.objects, has_export)? {
                    Some(objects) => items.extend(
                        objects
                            .iter()
                            .map(|it| entry.template.with("objectDefinition", it)),
                    ),
                    None => items.push(entry.template.clone()),
                }
            }
            spec = spec
                .without(RAW_TEMPLATES)
                .with("object-templates", Node::list(items));
        }
        Some(Managed::Operator(fields)) => {
            for field in fields.entries().iter().filter(|it| !it.value.is_null()) {
                spec = spec.with(&field.key, &field.value);
            }
        }
        Some(Managed::Unchanged) | None => {}
    }
    let is_enforced = template
        .is_enforced
        .map_err(|_| "whether it is enforced is undetermined")?;
    // The Policy or a binding may override the template's own action.
    let object = template
        .object
        .with("spec", spec.without("remediationAction"));
    Ok(template
        .written
        .with_object(&object)
        .with("enforced", is_enforced))
}

/// Why a policy is NonCompliant on a cluster whatever its objects are, if it is.
pub(super) fn failure(fleet: &Fleet, reach: &PolicyReach, index: usize) -> Option<String> {
    let (policy, cluster) = (reach.policy, &fleet.clusters()[index]);
    let received = fleet
        .resolver(policy)
        .on(cluster, fleet.snapshot.spoke(cluster).as_deref());
    let replica = Replica::new(policy, reach.routes.placing(index), &received);
    replica
        .templates
        .iter()
        .find_map(|template| match template.received.failures().first() {
            Some(failure) => Some(format!("a template fails: {}", failure.message)),
            None => replica.refusal(template),
        })
}
