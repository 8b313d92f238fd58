//! A generator's legacy fields as today's.

use super::Tolerations;
use super::edit::Editor;
use crate::config::{Choice, Generator, Merged, Placement, merged_rules};
use crate::diagnostic::{Code, Result};
use crate::ocm::api::PlacementKind;
use crate::yaml::{Entry, Node};

/// Each of today's fields, then the legacy ones that become it.
const FIELDS: [&[&str]; 3] = [
    &["labelSelector", "clusterSelector", "clusterSelectors"],
    &["placementPath", "placementRulePath"],
    &["placementName", "placementRuleName"],
];

/// Fields match in any letter case, as they do when the generator is read.
fn entry<'a>(mapping: &'a Node, key: &str) -> Option<&'a Entry> {
    mapping
        .entries()
        .iter()
        .find(|entry| entry.key.eq_ignore_ascii_case(key))
}

fn field<'a>(mapping: &'a Node, key: &str) -> &'a Node {
    entry(mapping, key).map_or(&mapping[key], |entry| &entry.value)
}

fn is_among(entry: &Entry, keys: &[&str]) -> bool {
    keys.iter().any(|key| entry.key.eq_ignore_ascii_case(key))
}

const ROLES: [&str; 2] = ["placement", "enforcementPlacement"];
const LEVELS: [(&str, &str); 2] = [
    ("policyDefaults", "policies"),
    ("policySetDefaults", "policySets"),
];

fn placement_mappings(document: &Node) -> impl Iterator<Item = &Node> {
    let owners = LEVELS.into_iter().flat_map(|(defaults, list)| {
        [field(document, defaults)]
            .into_iter()
            .chain(field(document, list).items())
    });
    owners.flat_map(|owner| ROLES.map(|role| field(owner, role)))
}

pub(super) fn has_legacy_fields(document: &Node) -> bool {
    let is_legacy = |entry: &Entry| FIELDS.iter().any(|names| is_among(entry, &names[1..]));
    placement_mappings(document)
        .flat_map(Node::entries)
        .any(is_legacy)
        || field(document, "placementKind").text() == "PlacementRule"
}

/// The rules that a generator names with `placementRuleName` and `placementRulePath`, at any level.
pub(super) fn references<'a>(document: &'a Node, key: &'a str) -> impl Iterator<Item = &'a Node> {
    placement_mappings(document)
        .map(move |mapping| field(mapping, key))
        .filter(|value| !value.is_empty())
}

pub(super) fn rewrite(
    editor: &mut Editor,
    document: &Node,
    model: &Generator,
    tolerations: Tolerations,
) {
    entry(document, "placementKind")
        .into_iter()
        .for_each(|kind| editor.remove(document, kind));
    for (mapping, names) in
        placement_mappings(document).flat_map(|mapping| FIELDS.map(|names| (mapping, names)))
    {
        let spellings = || {
            mapping
                .entries()
                .iter()
                .filter(|entry| is_among(entry, names))
        };
        let Some(kept) = spellings()
            .find(|entry| !entry.value.is_empty())
            .or(spellings().next())
        else {
            continue;
        };
        editor.rewrite(kept.key_span, names[0]);
        spellings()
            .filter(|entry| entry.key != kept.key)
            .for_each(|empty| editor.remove(mapping, empty));
    }
    if tolerations == Tolerations::All && model.placement_kind == PlacementKind::PlacementRule {
        tolerate(editor, document, model, &tolerations.node());
    }
}

fn is_generated(placement: &Placement) -> bool {
    placement
        .target
        .as_ref()
        .is_none_or(|target| matches!(target.choice, Choice::Selector(_)))
}

/// Adds tolerations once to the defaults, or else, where those name a ready-made placement, to each selector.
fn tolerate(editor: &mut Editor, document: &Node, model: &Generator, tolerations: &Node) {
    let writes = |mapping: &Node, names: &[&[&str]]| {
        mapping.entries().iter().any(|entry| {
            !entry.value.is_empty() && names.iter().any(|names| is_among(entry, names))
        })
    };
    let placings = [
        model
            .policies
            .iter()
            .map(|policy| &policy.placing)
            .collect::<Vec<_>>(),
        model.sets.iter().map(|set| &set.placing).collect(),
    ];
    for ((defaults, list), placings) in LEVELS.into_iter().zip(placings) {
        let has_generated = placings
            .iter()
            .any(|placing| placing.is_placed && is_generated(&placing.placement));
        for role in ROLES {
            let default = field(field(document, defaults), role);
            if writes(default, &FIELDS[..1])
                || (role == ROLES[0] && has_generated && !writes(default, &FIELDS))
            {
                editor.set(document, &[defaults, role, "tolerations"], tolerations);
                continue;
            }
            for owner in field(document, list)
                .items()
                .iter()
                .filter(|owner| writes(field(owner, role), &FIELDS[..1]))
            {
                editor.set(owner, &[role, "tolerations"], tolerations);
            }
        }
    }
}

/// Refuses a generator in which the Go generator v1.17.0 gave two different selectors one rule.
pub(super) fn check_not_merged(model: &Generator) -> Result<()> {
    let Some(Merged { name, other, .. }) = merged_rules(model).into_iter().next() else {
        return Ok(());
    };
    let message = format!(
        "the Go generator v1.17.0 gave `{name}` the rule of `{other}` despite its own selector, so `{name}` will move"
    );
    let help = "check where it should go with `preview`, then give its placement a `name` of its own and migrate again";
    Err(Code::NotMigrated.at(name.span, message).help(help))
}
