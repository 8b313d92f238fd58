//! The namespaces and the objects that an entry of `object-templates` applies to.

use super::received::refused;
use crate::kube::glob::BadPattern;
use crate::kube::selector::Selector;
use crate::ocm::api::is_deleting;
use crate::ocm::namespace_selector::NamespaceSelector;
use crate::ocm::selector::hub_selector;
use crate::template::{HOLE, Lookup, Miss, ObjectKind, Outcome, Stored};
use crate::yaml::Node;

/// What the controller comes to when it cannot look a kind up.
pub fn missed<T>(miss: Miss, kind: ObjectKind) -> Outcome<T> {
    match miss {
        Miss::Undetermined(why) => Outcome::Undetermined(why),
        Miss::NotServed => refused(format!(
            "the cluster has no kind `{}` in `{}`",
            kind.kind, kind.api_version
        )),
    }
}

/// The objects of a kind in a namespace whose labels a selector matches.
pub(super) fn matching<'a>(
    export: &'a dyn Lookup,
    kind: ObjectKind,
    namespace: &str,
    selector: &Node,
) -> Outcome<Vec<&'a Stored>> {
    let mut all = match export.list(kind, namespace) {
        Ok(all) => all,
        Err(miss) => return missed(miss, kind),
    };
    let selector: Selector = match hub_selector(selector) {
        Ok(selector) => selector,
        Err(_) => return refused("a selector of the entry or of its namespaces is invalid"),
    };
    all.retain(|stored| {
        selector
            .first_failure(|key| stored.object.labels().get(key).map(Node::text))
            .is_none()
    });
    Outcome::Done(all)
}

/// The names that a `namespaceSelector` selects, in order.
pub fn namespaces(export: &dyn Lookup, selector: NamespaceSelector) -> Outcome<Vec<String>> {
    if !selector.0.is_map() || selector.0.any(&|node| node.text().contains(HOLE)) {
        return Outcome::Undetermined("the `namespaceSelector` is not known".into());
    }
    let kind = ObjectKind::new("v1", "Namespace");
    matching(export, kind, "", &selector.labels()).and_then(|all| {
        let mut names = Vec::new();
        for Stored { object, .. } in all {
            if is_deleting(object) && !selector.takes_terminating() {
                continue;
            }
            match selector.admits(object.name()) {
                Ok(true) => names.push(object.name().into()),
                Ok(false) => {}
                Err(BadPattern) => {
                    return refused("a pattern of the `namespaceSelector` is invalid");
                }
            }
        }
        Outcome::Done(names)
    })
}
