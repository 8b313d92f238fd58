//! Recovering the generator that the user wrote from the copy that kustomize passes.
//!
//! kustomize sends the generator through JSON, which loses its lines and turns `4.10` into `4.1`. Wherever the user's
//! file agrees with the copy, the file's text and position are used; wherever a patch made them differ, the copy wins.

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::diagnostic::{Code, Report, Span};
use crate::files::Files;
use crate::kustomize;
use crate::yaml::{Entry, Kind, Node};

/// `received`, with what can be recovered from the kustomization in `directory`.
pub fn recover(received: &Node, files: &Files, directory: &Path, report: &mut Report) -> Node {
    let listed = kustomize::listed_configs(files, directory, &mut Report::default());
    let generators = listed.iter().map(|listed| &listed.config).filter(|config| config.is_generator());
    // A kustomization of generators may have added a prefix or a suffix to the name.
    let namesakes = generators.filter(|config| received.name().contains(config.name()));
    let original = namesakes.max_by_key(|config| (config.name().len(), config.namespace() == received.namespace()));
    let recovered = original.map_or_else(|| received.clone(), |original| graft(received, original));
    refuse_rewritten_labels(&recovered, received.span, report);
    recovered
}

fn graft(received: &Node, original: &Node) -> Node {
    if received.is_map() && original.is_map() {
        let originals: FxHashMap<_, _> = original.entries().iter().map(|entry| (&entry.key, entry)).collect();
        let entry = |entry: &Entry| match originals.get(&entry.key) {
            Some(original) => original.with_value(graft(&entry.value, &original.value)),
            None => entry.clone(),
        };
        return Node::map(received.entries().iter().map(entry)).at(original.span);
    }
    if received.is_list() && original.is_list() && received.items().len() == original.items().len() {
        return Node::list(received.items().iter().zip(original.items()).map(|(a, b)| graft(a, b))).at(original.span);
    }
    let is_rewritten_date =
        original.kind() == Kind::Timestamp && digits(received.text()).starts_with(&digits(original.text()));
    // kustomize turns the nothing in `{env: }` into `""`, which a selector would read as "any value".
    let is_filled_in =
        original.is_null() && original.spelling().is_empty() && received.is_string() && received.is_empty();
    if received == original || is_rewritten_date || is_filled_in { original.clone() } else { received.clone() }
}

/// The numbers of a date and time, whatever separates and pads them.
fn digits(text: &str) -> Vec<&str> {
    text.split(|c: char| !c.is_ascii_digit()).map(|part| part.trim_start_matches('0')).take(6).collect()
}

/// A number in a cluster selector that came only from the copy may have been written another way.
fn refuse_rewritten_labels(node: &Node, copy: Span, report: &mut Report) {
    for entry in node.entries().iter().filter(|entry| entry.key != "patches") {
        if !["labelSelector", "clusterSelector", "clusterSelectors", "claimSelector"]
            .iter()
            .any(|field| entry.key.eq_ignore_ascii_case(field))
        {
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
                report.push(Code::InvalidSelector.at(entry.key_span, message).help("put the value in quotes"));
            }
        });
    }
    node.items().iter().for_each(|item| refuse_rewritten_labels(item, copy, report));
}
