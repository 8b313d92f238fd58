//! The namespaces and the objects that an entry of `object-templates` applies to.

use super::received::refused;
use crate::api::kube::glob::BadPattern;
use crate::api::kube::selector::Selector;
use crate::api::ocm::api::is_deleting;
use crate::api::ocm::namespace_selector::NamespaceSelector;
use crate::api::ocm::selector::hub_selector;
use crate::fleet::snapshot::{ClusterView, NAMESPACE};
use crate::template::{HOLE, Lookup, Miss, ObjectKind, Outcome, Stored, Wanted};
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

const INVALID_SELECTOR: &str = "a selector of the entry or of its namespaces is invalid";

/// What is selected for certain, and why there may be more.
pub(super) type Selected<T> = (Vec<T>, Option<String>);

fn has_labels(object: &Node, selector: &Selector) -> bool {
    let failure = selector.first_failure(|key| object.labels().get(key).map(Node::text));
    failure.is_none()
}

/// The objects of a kind in a namespace whose labels a selector matches.
pub fn matching<'a>(
    export: &'a dyn Lookup,
    kind: ObjectKind,
    namespace: &str,
    selector: &Node,
) -> Outcome<Vec<&'a Stored>> {
    let selector = hub_selector(selector);
    let wanted = selector.as_ref().map_or(Wanted::Any, Wanted::Matching);
    let mut all = match export.list_with(kind, namespace, wanted) {
        Ok(all) => all,
        Err(miss) => return missed(miss, kind),
    };
    let Ok(selector) = selector else {
        return refused(INVALID_SELECTOR);
    };
    all.retain(|stored| has_labels(&stored.object, &selector));
    Outcome::Done(all)
}

/// The names that a `namespaceSelector` selects, in order.
pub fn namespaces(export: &dyn ClusterView, selector: NamespaceSelector) -> Outcome<Vec<String>> {
    known_namespaces(export, selector)
        .and_then(|(names, doubt)| doubt.map_or(Outcome::Done(names), Outcome::Undetermined))
}

/// The same, as far as they are known.
pub(super) fn known_namespaces(
    export: &dyn ClusterView,
    selector: NamespaceSelector,
) -> Outcome<Selected<String>> {
    if !selector.0.is_map() || selector.0.any(&|node| node.text().contains(HOLE)) {
        return Outcome::Undetermined("the `namespaceSelector` is not known".into());
    }
    let known = match export.known_namespaces() {
        Ok(known) => known,
        Err(miss) => return missed(miss, NAMESPACE),
    };
    let terms = selector.labels();
    let Ok(labels) = hub_selector(&terms) else {
        return refused(INVALID_SELECTOR);
    };
    let (mut names, mut doubt) = (Vec::new(), known.doubt);
    // A selector that only spells out known names can find no other.
    let is_known = |it: &&Node| {
        known.by_name.contains_key(it.text())
            || matches!(export.get(NAMESPACE, "", it.text()), Ok(None))
    };
    if selector.listed().is_some_and(|it| it.iter().all(is_known)) {
        doubt = None;
    }
    for (name, object) in known.by_name {
        if let Some(object) = &object
            && (!has_labels(object, &labels)
                || (is_deleting(object) && !selector.takes_terminating()))
        {
            continue;
        }
        match selector.admits(&name) {
            Ok(true) if object.is_none() && !terms.children().all(Node::is_empty) => {
                doubt = Some(format!(
                    "the export lacks the labels of the namespace `{name}`"
                ));
            }
            Ok(true) => names.push(name.into()),
            Ok(false) => {}
            Err(BadPattern) => return refused("a pattern of the `namespaceSelector` is invalid"),
        }
    }
    Outcome::Done((names, doubt))
}
