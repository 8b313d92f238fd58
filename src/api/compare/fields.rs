//! The fields in which two trees differ.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::api::ocm::api::POLICY_GROUP;
use crate::api::ocm::policy::Template;
use crate::api::secret;
use crate::yaml::{self, Node};

/// A value that was added, removed or changed. Secrets are masked.
#[derive(Clone, Serialize)]
pub struct FieldChange {
    pub path: String,
    /// The same for a person: the innermost template or object, and the path within it.
    #[serde(skip)]
    pub place: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old: Option<Node>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new: Option<Node>,
}

/// The children of a collection, by what each adds to a path.
type Children<'a> = BTreeMap<String, &'a Node>;

/// The way from the root to a value.
#[derive(Clone, Default)]
struct Path {
    whole: String,
    /// The template or the object that the rest of `whole`, from `within` on, is in.
    subject: String,
    within: usize,
}

impl Path {
    fn join(&self, step: &str) -> Self {
        Self {
            whole: format!("{}{step}", self.whole),
            ..self.clone()
        }
    }

    fn enter(&self, step: &str, child: &Node) -> Self {
        let mut path = self.join(step);
        let wrapped = Template(child).object();
        if wrapped.is_map() && step.starts_with('[') {
            (path.subject, path.within) = (name_of(wrapped), path.whole.len());
        }
        path
    }

    fn place(&self) -> String {
        let within = &self.whole[self.within..];
        let within = within.strip_prefix(".objectDefinition.").unwrap_or(within);
        match (&*self.subject, within.trim_start_matches('.')) {
            (only, "") | ("", only) => only.into(),
            (subject, within) => format!("{subject}: {within}"),
        }
    }
}

/// The secrets in both must be marked.
pub fn compare_fields(old: &Node, new: &Node) -> Vec<FieldChange> {
    let mut changes = Vec::new();
    visit(&Path::default(), old, new, &mut changes);
    changes
}

fn visit(path: &Path, old: &Node, new: &Node, changes: &mut Vec<FieldChange>) {
    if old == new {
        return;
    }
    let has_secret_keys = |node: &Node| node.is_secret() || secret::has_value_in_key(node);
    let can_name_keys = !has_secret_keys(old) && !has_secret_keys(new);
    if old.is_map() && new.is_map() && can_name_keys {
        visit_children(path, &by_key(old), &by_key(new), changes);
    } else if is_list_of_mappings(old) && is_list_of_mappings(new) {
        visit_lists(path, old, new, changes);
    } else {
        changes.push(masked(path, Some(old), Some(new)));
    }
}

fn is_list_of_mappings(node: &Node) -> bool {
    node.is_list() && node.children().all(Node::is_map)
}

fn visit_lists(path: &Path, old: &Node, new: &Node, changes: &mut Vec<FieldChange>) {
    let (old_labels, new_labels) = match (labels(old), labels(new)) {
        (Some(mut old_labels), Some(new_labels)) => {
            pair_renamed_templates([old, new], &mut old_labels, &new_labels);
            (old_labels, new_labels)
        }
        _ => (positions(old), positions(new)),
    };
    let old_order = also_in(&old_labels, &new_labels);
    let new_order = also_in(&new_labels, &old_labels);
    visit(&path.join(" (order)"), &old_order, &new_order, changes);
    let (old, new) = (by_label(old, &old_labels), by_label(new, &new_labels));
    visit_children(path, &old, &new, changes);
}

/// Gives a template of a Policy that is only renamed its new label. That is one of its kind with
/// one of its objects, or else the only new one of its kind.
fn pair_renamed_templates(
    [old, new]: [&Node; 2],
    old_labels: &mut [String],
    new_labels: &[String],
) {
    let unpaired = |list: &'_ Node, own: &[String], others: &[String]| {
        let others = FxHashSet::from_iter(others);
        let is_unpaired = |&it: &usize| {
            Template(&list.items()[it]).object().group() == POLICY_GROUP
                && !others.contains(&own[it])
        };
        Vec::from_iter((0..own.len()).filter(is_unpaired))
    };
    let (removed, added) = (
        unpaired(old, old_labels, new_labels),
        unpaired(new, new_labels, old_labels),
    );
    let signs = |item: &Node| {
        let template = Template(item);
        let entries = template
            .as_configuration_policy()
            .into_iter()
            .flat_map(|it| it.object_templates());
        let mut signs = Vec::from_iter(entries.map(|entry| name_of(entry.object())));
        signs.push(template.object().object_kind().into());
        signs
    };
    let mut holders: FxHashMap<String, Vec<usize>> = FxHashMap::default();
    for &position in &added {
        for sign in signs(&new.items()[position]) {
            holders.entry(sign).or_default().push(position);
        }
    }
    let mut taken = FxHashSet::default();
    for position in removed {
        let signs = signs(&old.items()[position]);
        let mut only_holders = signs
            .iter()
            .filter_map(|it| holders.get(it))
            .filter(|it| it.len() == 1);
        if let Some(holder) = only_holders.find(|it| taken.insert(it[0])) {
            old_labels[position].clone_from(&new_labels[holder[0]]);
        }
    }
}

fn visit_children(path: &Path, old: &Children, new: &Children, changes: &mut Vec<FieldChange>) {
    let steps: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
    for step in steps {
        let (old, new) = (old.get(step).copied(), new.get(step).copied());
        if old == new {
            continue;
        }
        let path = path.enter(step, new.or(old).expect("the step is from one of them"));
        match (old, new) {
            (Some(old), Some(new)) => visit(&path, old, new, changes),
            (old, new) => changes.push(masked(&path, old, new)),
        }
    }
}

fn masked(path: &Path, old: Option<&Node>, new: Option<&Node>) -> FieldChange {
    let (old, new) = match (old, new) {
        (Some(old), Some(new)) => Some(secret::hide_change(old, new)).unzip(),
        _ => (old.map(secret::hide), new.map(secret::hide)),
    };
    FieldChange {
        path: path.whole.trim_start_matches('.').into(),
        place: path.place(),
        old,
        new,
    }
}

fn by_key(mapping: &Node) -> Children<'_> {
    let entries = mapping.entries().iter();
    entries
        .map(|entry| (key_step(&entry.key), &entry.value))
        .collect()
}

fn key_step(key: &str) -> String {
    if key.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)) {
        format!(".{key}")
    } else {
        format!("[{}]", serde_json::Value::from(key))
    }
}

fn by_label<'a>(list: &'a Node, labels: &[String]) -> Children<'a> {
    let steps = labels.iter().map(|label| format!("[{label}]"));
    steps.zip(list.items()).collect()
}

/// The labels that `others` has too, in their own order.
fn also_in(labels: &[String], others: &[String]) -> Node {
    let others: FxHashSet<&String> = others.iter().collect();
    Node::list(
        labels
            .iter()
            .filter(|label| others.contains(label))
            .cloned(),
    )
}

fn positions(list: &Node) -> Vec<String> {
    let indexes = 0..list.items().len();
    indexes.map(|index| index.to_string()).collect()
}

/// What tells a list's items apart, so that an insertion does not seem to change all that follows.
fn labels(list: &Node) -> Option<Vec<String>> {
    let labels: Vec<String> = list.items().iter().map(label).collect::<Option<_>>()?;
    let distinct: FxHashSet<&String> = labels.iter().collect();
    (distinct.len() == labels.len()).then_some(labels)
}

fn label(item: &Node) -> Option<String> {
    // An item of `object-templates` wraps its object just as a Policy's template does.
    let wrapped = Template(item).object();
    let (name, key) = (&item["name"], &item["key"]);
    if wrapped.is_map() {
        Some(name_of(wrapped))
    } else if name.is_secret() || key.is_secret() {
        None
    } else if name.is_scalar() {
        let label = format!("{} {}", item.object_kind(), name.text());
        Some(label.trim_start().into())
    } else if key.is_scalar() {
        Some(yaml::emit_line(key))
    } else {
        None
    }
}

/// A template may have put a secret into the name.
fn name_of(object: &Node) -> String {
    let identity = secret::shown_identity(object, false);
    identity.to_string().trim_end().into()
}
