//! Recovering the generator that the user wrote from the copy that a host passes.
//!
//! kustomize sends the generator through JSON, which loses its lines and turns `4.10` into `4.1`. Wherever the user's
//! file agrees with the copy, the file's text and position are used; wherever a patch made them differ, the copy wins.

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::diagnostic::{Code, Report, Span};
use crate::files::Files;
use crate::kustomize::Graph;
use crate::yaml::{Entry, Kind, Node};

const CLUSTER_SELECTORS: [&str; 4] = [
    "labelSelector",
    "clusterSelector",
    "clusterSelectors",
    "claimSelector",
];
const TEMPLATE_SELECTORS: [&str; 2] = ["objectSelector", "namespaceSelector"];

/// Which values are taken from the user's file.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Everything,
    Selectors,
}

/// `received`, with what can be recovered from the kustomization in `directory`.
pub fn recover(received: &Node, files: &Files, directory: &Path, report: &mut Report) -> Node {
    let graph = Graph::new(files);
    let listed = match graph.listing(directory) {
        Some(listing) => graph.configs(&listing, &mut Report::default()),
        None => Vec::new(),
    };
    let generators = listed
        .iter()
        .map(|listed| &listed.document)
        .filter(|config| config.is_generator());
    // A kustomization of generators may have added a prefix or a suffix to the name.
    let namesakes = generators.filter(|config| received.name().contains(config.name()));
    let original = namesakes.max_by_key(|config| {
        (
            config.name().len(),
            config.namespace() == received.namespace(),
        )
    });
    let recovered = original.map_or_else(
        || received.clone(),
        |original| graft(received, original, Scope::Everything),
    );
    refuse_rewritten_labels(&recovered, received.span, report);
    recovered
}

/// `received`, with the selectors as `original` spells them, so that a mistake which kpt smoothed over is still refused.
///
/// kpt saves its own spelling after a render, so recovering any other value would make the second render differ.
pub fn recover_selectors(received: &Node, original: &Node) -> Node {
    graft(received, original, Scope::Selectors)
}

fn graft(received: &Node, original: &Node, scope: Scope) -> Node {
    if received.is_map() && original.is_map() {
        let originals: FxHashMap<_, _> = original
            .entries()
            .iter()
            .map(|entry| (&entry.key, entry))
            .collect();
        let entry = |entry: &Entry| match originals.get(&entry.key) {
            Some(original) if scope == Scope::Everything || entry.key != "patches" => {
                let is_selector = is_one_of(&entry.key, &CLUSTER_SELECTORS)
                    || is_one_of(&entry.key, &TEMPLATE_SELECTORS);
                let scope = if is_selector {
                    Scope::Everything
                } else {
                    scope
                };
                original.with_value(graft(&entry.value, &original.value, scope))
            }
            _ => entry.clone(),
        };
        return Node::map(received.entries().iter().map(entry)).at(original.span);
    }
    if received.is_list() && original.is_list() && received.items().len() == original.items().len()
    {
        let items = received.items().iter().zip(original.items());
        return Node::list(items.map(|(a, b)| graft(a, b, scope))).at(original.span);
    }
    let is_rewritten_date = original.kind() == Kind::Timestamp
        && digits(received.text()).starts_with(&digits(original.text()));
    // Both hosts turn the nothing in `{env: }` into `""`, which a selector would read as "any value".
    let is_filled_in = original.is_null()
        && original.spelling().is_empty()
        && received.is_string()
        && received.is_empty();
    // They also drop the `!` of `! legacy`, which leaves the opposite.
    let is_untagged = original.kind() == Kind::Tagged
        && received.is_scalar()
        && received.text() == original.text();
    let is_same = received == original || is_rewritten_date || is_filled_in || is_untagged;
    if is_same && scope == Scope::Everything {
        original.clone()
    } else {
        received.clone()
    }
}

fn is_one_of(key: &str, fields: &[&str]) -> bool {
    fields.iter().any(|field| key.eq_ignore_ascii_case(field))
}

/// The numbers of a date and time, whatever separates and pads them.
fn digits(text: &str) -> Vec<&str> {
    text.split(|c: char| !c.is_ascii_digit())
        .map(|part| part.trim_start_matches('0'))
        .take(6)
        .collect()
}

/// A number in a cluster selector that came only from the copy may have been written another way.
fn refuse_rewritten_labels(node: &Node, copy: Span, report: &mut Report) {
    for entry in node.entries().iter().filter(|entry| entry.key != "patches") {
        if !is_one_of(&entry.key, &CLUSTER_SELECTORS) {
            refuse_rewritten_labels(&entry.value, copy, report);
            continue;
        }
        entry.value.walk(&mut |value| {
            if value.is_number() && copy.contains(value.span) {
                let message = format!(
                    "kustomize passed `{}` in `{}` as a number, so its spelling is lost",
                    value.text(),
                    entry.key
                );
                report.push(
                    Code::InvalidSelector
                        .at(entry.key_span, message)
                        .help("put the value in quotes"),
                );
            }
        });
    }
    node.items()
        .iter()
        .for_each(|item| refuse_rewritten_labels(item, copy, report));
}
