//! The namespaces and the objects that an entry of `object-templates` applies to.

use super::received::refused;
use crate::export::Export;
use crate::kube::selector::Selector;
use crate::ocm::selector::hub_selector;
use crate::template::{HOLE, Lookup, Miss, ObjectKind, Outcome, Stored};
use crate::yaml::Node;

pub(super) fn missed<T>(miss: Miss, kind: ObjectKind) -> Outcome<T> {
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
    export: &'a Export,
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
pub(super) fn namespaces(export: &Export, selector: &Node) -> Outcome<Vec<String>> {
    let (include, exclude) = (selector["include"].items(), selector["exclude"].items());
    let is_unusual =
        |pattern: &Node| pattern.text().contains(['[', '\\']) || pattern.text().contains(HOLE);
    if include.iter().chain(exclude).any(is_unusual) || !selector.is_map() {
        return Outcome::Undetermined(
            "only `*` and `?` are worked out in a namespaceSelector".into(),
        );
    }
    let labels = selector.filtered(|entry| entry.key.starts_with("match"));
    matching(export, ObjectKind::new("v1", "Namespace"), "", &labels).and_then(|all| {
        let mut names = Vec::new();
        for Stored { object, .. } in all {
            let is_among = |patterns: &[Node]| {
                patterns
                    .iter()
                    .any(|pattern| matches(pattern.text(), object.name()))
            };
            if (!include.is_empty() && !is_among(include)) || is_among(exclude) {
                continue;
            }
            let is_terminating = !object["metadata"]["deletionTimestamp"].is_null();
            match selector["terminatingInclusion"].text() {
                "Drop" if is_terminating => {}
                "" | "Default" if is_terminating => {
                    let why = "the controller's flags decide on a namespace that is being deleted";
                    return Outcome::Undetermined(why.into());
                }
                _ => names.push(object.name().into()),
            }
        }
        Outcome::Done(names)
    })
}

/// Whether a name fits a pattern with `*` and `?`.
fn matches(pattern: &str, name: &str) -> bool {
    // Whether the pattern so far fits the first so many bytes of the name.
    let mut fits = vec![false; name.len() + 1];
    fits[0] = true;
    for wanted in pattern.bytes() {
        if wanted == b'*' {
            let first = fits.iter().position(|&does| does).unwrap_or(fits.len());
            fits[first..].fill(true);
            continue;
        }
        for (index, byte) in name.bytes().enumerate().rev() {
            fits[index + 1] = fits[index] && (wanted == b'?' || wanted == byte);
        }
        fits[0] = false;
    }
    fits[name.len()]
}
