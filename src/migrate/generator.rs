//! A generator's legacy fields as today's.

use super::edit::Editor;
use super::options::Tolerations;
use super::rule::toleration_list;
use crate::api::ocm::api::PlacementKind;
use crate::diagnostic::{Code, Result};
use crate::generate::config::{Choice, Generator, MergedRule, PlacementConfig, merged_rules};
use crate::yaml::{Entry, Node};

/// One of today's fields, and the legacy ones that become it.
struct RenamedField {
    name: &'static str,
    legacy: &'static [&'static str],
}

const SELECTOR: RenamedField = RenamedField {
    name: "labelSelector",
    legacy: &["clusterSelector", "clusterSelectors"],
};
const FIELDS: [RenamedField; 3] = [
    SELECTOR,
    RenamedField {
        name: "placementPath",
        legacy: &["placementRulePath"],
    },
    RenamedField {
        name: "placementName",
        legacy: &["placementRuleName"],
    },
];

impl RenamedField {
    fn is_legacy(&self, entry: &Entry) -> bool {
        let mut names = self.legacy.iter();
        names.any(|name| entry.key.eq_ignore_ascii_case(name))
    }

    /// The entries of a placement that give this field, under any of its names.
    fn entries<'a>(&self, placement: &'a Node) -> Vec<&'a Entry> {
        let is_own =
            |entry: &&Entry| entry.key.eq_ignore_ascii_case(self.name) || self.is_legacy(entry);
        placement.entries().iter().filter(is_own).collect()
    }

    fn is_set_in(&self, placement: &Node) -> bool {
        let entries = self.entries(placement);
        entries.iter().any(|entry| !entry.value.is_empty())
    }
}

/// A field of a generator, in any letter case.
fn field<'a>(mapping: &'a Node, key: &str) -> &'a Node {
    let entry = mapping.entry_in_any_case(key);
    entry.map_or(&mapping[key], |entry| &entry.value)
}

const ROLES: [&str; 2] = ["placement", "enforcementPlacement"];
const LEVELS: [(&str, &str); 2] = [
    ("policyDefaults", "policies"),
    ("policySetDefaults", "policySets"),
];

/// Every `placement` and `enforcementPlacement`, at every level.
fn placement_mappings(document: &Node) -> Vec<&Node> {
    let mut mappings = Vec::new();
    for (defaults, list) in LEVELS {
        let owners =
            std::iter::once(field(document, defaults)).chain(field(document, list).items());
        for owner in owners {
            mappings.extend(ROLES.map(|role| field(owner, role)));
        }
    }
    mappings
}

pub(super) fn namespace(document: &Node) -> &str {
    field(field(document, "policyDefaults"), "namespace").text()
}

pub(super) fn has_legacy_fields(document: &Node) -> bool {
    let is_legacy = |entry: &Entry| FIELDS.iter().any(|field| field.is_legacy(entry));
    let has_legacy_entry = |mapping: &Node| mapping.entries().iter().any(is_legacy);
    let kind = field(document, "placementKind").text();
    kind.eq_ignore_ascii_case("PlacementRule")
        || placement_mappings(document)
            .into_iter()
            .any(has_legacy_entry)
}

/// The rules that a generator names with `placementRuleName` and `placementRulePath`, at any level.
pub(super) fn references<'a>(document: &'a Node, key: &'a str) -> impl Iterator<Item = &'a Node> {
    placement_mappings(document)
        .into_iter()
        .map(move |mapping| field(mapping, key))
        .filter(|value| !value.is_empty())
}

pub(super) fn rewrite(editor: &mut Editor, document: &Node) {
    if let Some(kind) = document.entry_in_any_case("placementKind") {
        editor.remove(document, kind);
    }
    for mapping in placement_mappings(document) {
        for field in &FIELDS {
            rename(editor, mapping, field);
        }
    }
}

/// Gives a field today's name. Of several spellings, all but one are empty, and those go.
fn rename(editor: &mut Editor, mapping: &Node, field: &RenamedField) {
    let spellings = field.entries(mapping);
    let with_value = spellings.iter().find(|entry| !entry.value.is_empty());
    let Some(kept) = with_value.or(spellings.first()) else {
        return;
    };
    editor.rewrite(kept.key_span, field.name);
    for entry in &spellings {
        if entry.key != kept.key {
            editor.remove(mapping, entry);
        }
    }
}

fn is_generated(placement: &PlacementConfig) -> bool {
    placement
        .target
        .as_ref()
        .is_none_or(|target| matches!(target.choice, Choice::Selector(_)))
}

/// Adds tolerations once to the defaults, or else, where those name a ready-made placement, to each
/// selector.
pub(super) fn tolerate(
    editor: &mut Editor,
    document: &Node,
    model: &Generator,
    wanted: Tolerations,
) {
    if wanted != Tolerations::All || model.placement_kind != PlacementKind::PlacementRule {
        return;
    }
    let tolerations = &toleration_list(wanted);
    let destinations = [
        model
            .policies
            .iter()
            .map(|policy| &policy.destination)
            .collect::<Vec<_>>(),
        model.sets.iter().map(|set| &set.destination).collect(),
    ];
    for ((defaults, list), destinations) in LEVELS.into_iter().zip(destinations) {
        let has_generated = destinations
            .iter()
            .any(|destination| destination.is_placed && is_generated(&destination.placement));
        for role in ROLES {
            let default = field(field(document, defaults), role);
            let has_no_target = !FIELDS.iter().any(|field| field.is_set_in(default));
            let selects_all = role == "placement" && has_generated && has_no_target;
            if selects_all || SELECTOR.is_set_in(default) {
                editor.set(document, &[defaults, role, "tolerations"], tolerations);
                continue;
            }
            for owner in field(document, list).items() {
                if SELECTOR.is_set_in(field(owner, role)) {
                    editor.set(owner, &[role, "tolerations"], tolerations);
                }
            }
        }
    }
}

/// Refuses a generator in which the Go generator v1.17.0 gave two different selectors one rule.
pub(super) fn check_not_merged(model: &Generator) -> Result<()> {
    let Some(MergedRule { name, other, .. }) = merged_rules(model).into_iter().next() else {
        return Ok(());
    };
    let message = format!(
        "the Go generator v1.17.0 gave `{name}` the rule of `{other}` despite its own selector, \
         so `{name}` will move"
    );
    let help = "check where it should go with `preview`, then give its placement a `name` of its \
        own and migrate again";
    Err(Code::NotMigrated.at(name.span, message).help(help))
}
