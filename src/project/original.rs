//! Recovering the generator that the user wrote from the copy that a host passes.
//!
//! kustomize sends the generator through JSON, which loses its lines and turns `4.10` into `4.1`.
//! Wherever the user's file agrees with the copy, the file's text and position are used. Wherever
//! a patch made them differ, the copy wins.

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::diagnostic::{Code, Report, Span};
use crate::files::Files;
use crate::kustomize::{Config, Graph};
use crate::yaml::{Entry, Kind, Node, Text};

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
    Originals::listed_in(files, directory).recover(received, report)
}

/// The generators that a kustomization lists, by name.
pub struct Originals(FxHashMap<Text, Vec<Node>>);

impl Originals {
    pub fn listed_in(files: &Files, directory: &Path) -> Self {
        let graph = Graph::new(files);
        let configs = match graph.listing(directory) {
            Some(listing) => graph.configs(&listing, &mut Report::default()),
            None => Vec::new(),
        };
        let mut by_name: FxHashMap<Text, Vec<Node>> = FxHashMap::default();
        for Config { document, .. } in configs {
            if document.is_generator() {
                by_name
                    .entry(document.name().into())
                    .or_default()
                    .push(document);
            }
        }
        Self(by_name)
    }

    /// `received`, with what can be recovered from its original.
    pub fn recover(&self, received: &Node, report: &mut Report) -> Node {
        let recovered = match self.original_of(received) {
            Some(original) => graft(received, original, Scope::Everything),
            None => received.clone(),
        };
        refuse_rewritten_labels(&recovered, received.span, report);
        recovered
    }

    fn original_of(&self, received: &Node) -> Option<&Node> {
        let has_same_namespace = |config: &Node| config.namespace() == received.namespace();
        if let Some(namesakes) = self.0.get(received.name()) {
            return namesakes
                .iter()
                .max_by_key(|config| has_same_namespace(config));
        }
        // A kustomization of generators may have added a prefix or a suffix to the name.
        let all = self.0.values().flatten();
        let renamed = all.filter(|config| received.name().contains(config.name()));
        renamed.max_by_key(|config| (config.name().len(), has_same_namespace(config)))
    }
}

/// `received` with the selectors as `original` spells them, so that a mistake which kpt smoothed
/// over is still refused.
///
/// kpt saves its own spelling after a render, so recovering any other value would make the second
/// render differ.
pub fn recover_selectors(received: &Node, original: &Node) -> Node {
    graft(received, original, Scope::Selectors)
}

fn graft(received: &Node, original: &Node, scope: Scope) -> Node {
    if received.is_map() && original.is_map() {
        return graft_mapping(received, original, scope);
    }
    let are_lists = received.is_list() && original.is_list();
    if are_lists && received.items().len() == original.items().len() {
        let pairs = received.items().iter().zip(original.items());
        let items = pairs.map(|(received, original)| graft(received, original, scope));
        return Node::list(items).at(original.span);
    }
    if scope == Scope::Everything && is_copy_of(received, original) {
        return original.clone();
    }
    received.clone()
}

fn graft_mapping(received: &Node, original: &Node, scope: Scope) -> Node {
    let mut originals = FxHashMap::default();
    for entry in original.entries() {
        // A patch is part of a manifest, so its selectors are not the generator's.
        if scope == Scope::Everything || entry.key != "patches" {
            originals.insert(&entry.key, entry);
        }
    }
    let mut entries = Vec::new();
    for entry in received.entries() {
        let Some(same) = originals.get(&entry.key) else {
            entries.push(entry.clone());
            continue;
        };
        let scope = if is_selector(entry) {
            Scope::Everything
        } else {
            scope
        };
        entries.push(same.with_value(graft(&entry.value, &same.value, scope)));
    }
    Node::map(entries).at(original.span)
}

/// Whether a host may have made this value from the original.
fn is_copy_of(received: &Node, original: &Node) -> bool {
    if received == original {
        return true;
    }
    match original.kind() {
        Kind::Timestamp => digits(received.text()).starts_with(&digits(original.text())),
        // Both hosts turn the nothing in `{env: }` into `""`, which selects any value.
        Kind::Null => original.spelling().is_empty() && received.is_string() && received.is_empty(),
        // They also drop the `!` of `! legacy`, which leaves the opposite.
        Kind::Tagged => {
            let is_collection = received.is_list() || received.is_map();
            !is_collection && received.text() == original.text()
        }
        _ => false,
    }
}

fn is_selector(entry: &Entry) -> bool {
    is_one_of(&entry.key, &CLUSTER_SELECTORS) || is_one_of(&entry.key, &TEMPLATE_SELECTORS)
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

/// The fields of a generator that hold selectors.
pub fn selectors_of(generator: &Node) -> Vec<&Entry> {
    let mut found = Vec::new();
    for entry in generator.entries() {
        if is_selector(entry) {
            found.push(entry);
        } else if entry.key != "patches" {
            found.extend(selectors_of(&entry.value));
        }
    }
    for item in generator.items() {
        found.extend(selectors_of(item));
    }
    found
}

/// A number in a cluster selector that came only from the copy may have been written another way.
fn refuse_rewritten_labels(generator: &Node, copy: Span, report: &mut Report) {
    for selector in selectors_of(generator) {
        if !is_one_of(&selector.key, &CLUSTER_SELECTORS) {
            continue;
        }
        let mut values = Vec::new();
        selector.value.walk(&mut |value| values.push(value));
        for value in values {
            if value.is_number() && copy.contains(value.span) {
                let (number, field) = (value.text(), &selector.key);
                let message = format!(
                    "kustomize passed `{number}` in `{field}` as a number, so its spelling is lost"
                );
                let error = Code::InvalidSelector.at(selector.key_span, message);
                report.push(error.help("put the value in quotes"));
            }
        }
    }
}
