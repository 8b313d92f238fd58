//! Policies that the sources place but do not hold. A changed placement moves those too.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::api::kube::object::metadata;
use crate::api::ocm::api::POLICY_V1;
use crate::api::ocm::binding::named_policies;
use crate::api::ocm::policy::Policy;
use crate::fleet::placement::Name;
use crate::map;
use crate::yaml::Node;

/// The policies that some bindings and sets name and no build has, as the export has them.
pub(super) fn policies<'a>(
    naming: impl Iterator<Item = &'a Node>,
    held: &FxHashSet<Name>,
    exported: &[Node],
) -> Vec<Node> {
    let mut outside = BTreeSet::new();
    for object in naming {
        for name in named_policies(object) {
            outside.insert((object.namespace(), name.text()));
        }
    }
    outside.retain(|name| !held.contains(name));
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
