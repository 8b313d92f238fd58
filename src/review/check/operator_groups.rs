//! Two OperatorGroups for one namespace. OLM installs nothing in a namespace that has two, so an
//! OperatorPolicy does not create a second (`musthaveOpGroup`, config-policy-controller ecf24b4).

use std::collections::BTreeMap;

use crate::api::admission::managed_objects::is_placeholder;
use crate::api::ocm::policy::Template;
use crate::diagnostic::{Code, Diagnostic};
use crate::fleet::Fleet;
use crate::yaml::Node;

pub(super) fn check(fleet: &Fleet) -> Vec<Diagnostic> {
    // By namespace: the position of a policy, and the name of its group.
    let mut groups: BTreeMap<&str, Vec<(usize, &Node)>> = BTreeMap::new();
    for (position, reach) in fleet.policies.iter().enumerate() {
        let policy = reach.policy;
        let is_enforced = |it: &Template| reach.may_enforce(*it);
        for (namespace, name) in policy.templates().filter(is_enforced).flat_map(groups_of) {
            if [namespace, name]
                .iter()
                .all(|it| !it.is_empty() && !is_placeholder(it.text()))
            {
                groups
                    .entry(namespace.text())
                    .or_default()
                    .push((position, name));
            }
        }
    }
    let meet =
        |first, second| fleet.must_meet(first, second) || fleet.share_a_cluster(first, second);
    let mut found = Vec::new();
    for (namespace, all) in groups {
        for (index, &(policy, name)) in all.iter().enumerate() {
            let Some(&(other, first)) = all[..index]
                .iter()
                .find(|it| it.1.text() != name.text() && meet(it.0, policy))
            else {
                continue;
            };
            let message = format!(
                "the namespace `{namespace}` gets the OperatorGroups `{}` and `{}`, but operators are installed only where there is one",
                first.text(),
                name.text()
            );
            let warning = Code::SecondOperatorGroup
                .at(name.span, message)
                .related(first.span, "the other");
            let names = [other, policy].map(|it| fleet.policies[it].policy.full_name());
            found.push(
                warning
                    .help("give both one name, or use two namespaces")
                    .about_policies(names.into()),
            );
        }
    }
    found
}

/// The namespace and the name of each group that a template asks for.
fn groups_of(template: Template<'_>) -> Vec<(&Node, &Node)> {
    let spec = &template.object()["spec"];
    let mut groups = Vec::new();
    if let Some(subscription) = template
        .subscription()
        .filter(|_| spec["complianceType"].text() != "mustnothave")
    {
        let group = &spec["operatorGroup"];
        groups.push((
            group["namespace"]
                .non_empty()
                .unwrap_or(&subscription["namespace"]),
            &group["name"],
        ));
    }
    let entries = template
        .as_configuration_policy()
        .into_iter()
        .flat_map(|it| it.object_templates());
    for object in entries
        .filter(|it| !it.is_must_not_have())
        .map(|it| it.object())
    {
        if object.is_a("operators.coreos.com", "OperatorGroup") {
            groups.push((
                &object["metadata"]["namespace"],
                &object["metadata"]["name"],
            ));
        }
    }
    groups
}
