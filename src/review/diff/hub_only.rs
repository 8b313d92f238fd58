//! Policies that the sources place but do not hold. A changed placement moves those too.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::api::kube::object::metadata;
use crate::api::ocm::api::POLICY_V1;
use crate::api::ocm::binding::named_policies;
use crate::api::ocm::policy::Policy;
use crate::map;
use crate::yaml::Node;

/// The policies that bindings and sets name and neither side has, as the export has them.
pub(super) fn policies(old: &[Node], new: &[Node], exported: &[Node]) -> Vec<Node> {
    let mut outside = BTreeSet::new();
    for object in old.iter().chain(new).chain(exported) {
        for name in named_policies(object) {
            outside.insert((object.namespace(), name.text()));
        }
    }
    for policy in old.iter().chain(new).filter_map(Policy::of) {
        outside.remove(&(policy.namespace(), policy.name()));
    }
    let mut on_hub = FxHashMap::default();
    for policy in exported.iter().filter_map(Policy::of) {
        on_hub.insert((policy.namespace(), policy.name()), policy);
    }
    let mut policies = Vec::new();
    for (namespace, name) in outside {
        policies.push(match on_hub.get(&(namespace, name)) {
            Some(policy) => policy.0.clone(),
            None => only_a_name(namespace, name),
        });
    }
    policies
}

fn only_a_name(namespace: &str, name: &str) -> Node {
    map! {
        "apiVersion" => POLICY_V1,
        "kind" => "Policy",
        "metadata" => metadata(name, namespace),
        "spec" => map! { "disabled" => false, "policy-templates" => Node::list::<Node>([]) },
    }
}
