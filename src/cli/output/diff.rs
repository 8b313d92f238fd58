//! What `diff` prints.

use std::time::Duration;

use serde_json::{Value, json};
use similar::TextDiff;

use super::markdown::{code_block, code_span};
use super::text::{count, printable, some_of};
use crate::diff::{Change, FieldChange, ObjectChange};
use crate::plan::{Consequence, Impact};
use crate::yaml::{self, Node, Text};

/// Text and Markdown name this many clusters in a list; JSON names all.
const MOST_NAMES: usize = 50;
const LINES_OF_CONTEXT: usize = 2;

pub struct Comparison {
    pub objects: Vec<ObjectChange>,
    /// `None` without an inventory.
    pub impacts: Option<Vec<Impact>>,
}

impl Comparison {
    fn impacts(&self) -> &[Impact] {
        self.impacts.as_deref().unwrap_or_default()
    }

    pub fn json(&self) -> Value {
        json!({
            "equal": self.objects.is_empty(),
            "policies": self.impacts(),
            "objects": self.objects,
        })
    }

    pub fn text(&self) -> String {
        let mut out = String::new();
        for impact in self.impacts() {
            out += &format!("{}\n", printable(&policy_name(impact)));
            for (consequence, clusters) in impact.consequences() {
                let effect = effect(consequence, clusters);
                out += &format!("  {effect}: {}\n", printable(&names(clusters)));
            }
            out.push('\n');
        }
        for object in &self.objects {
            let identity = object.identity.to_string();
            out += &format!("{} {}\n", verb(object.change), printable(&identity));
            for line in object.fields.iter().flat_map(field_lines) {
                out += &format!("  {line}\n");
            }
        }
        if !self.objects.is_empty() {
            out.push('\n');
        }
        out + &self.summary()
    }

    pub fn markdown(&self) -> String {
        let mut out = String::new();
        if !self.impacts().is_empty() {
            out += "### Clusters\n\n";
            out.extend(self.impacts().iter().map(impact_in_markdown));
            out.push('\n');
        }
        if !self.objects.is_empty() {
            out += "### Objects\n\n";
            out.extend(self.objects.iter().map(object_in_markdown));
        }
        out + &self.summary()
    }

    fn summary(&self) -> String {
        if self.objects.is_empty() {
            return "No differences.\n".into();
        }
        let objects = count(self.objects.len(), "object");
        if self.impacts.as_ref().is_some_and(Vec::is_empty) {
            format!("{objects} changed; no cluster gains or loses a policy.\n")
        } else {
            format!("{objects} changed.\n")
        }
    }
}

fn impact_in_markdown(impact: &Impact) -> String {
    let mut out = format!("- {}\n", code_span(&policy_name(impact)));
    for (consequence, clusters) in impact.consequences() {
        let effect = effect(consequence, clusters);
        out += &format!("  - {effect}: {}\n", code_span(&names(clusters)));
    }
    out
}

fn object_in_markdown(object: &ObjectChange) -> String {
    let identity = code_span(&object.identity.to_string());
    let mut out = format!("**{}** {identity}\n\n", verb(object.change));
    let lines: Vec<String> = object.fields.iter().flat_map(field_lines).collect();
    if !lines.is_empty() {
        out += &code_block("diff", &lines);
        out.push('\n');
    }
    out
}

fn policy_name(impact: &Impact) -> String {
    format!("{}/{}", impact.namespace, impact.name)
}

fn effect(consequence: Consequence, clusters: &[Text]) -> String {
    let words = match consequence {
        Consequence::Pruned => "PRUNES objects on",
        Consequence::Lost => "leaves",
        Consequence::Enforced => "turns to enforce on",
        Consequence::Gained => "reaches",
        Consequence::NoLongerEnforced => "turns to inform on",
        Consequence::Undetermined => "is undetermined on",
    };
    format!("{words} {}", count(clusters.len(), "cluster"))
}

fn names(clusters: &[Text]) -> String {
    some_of(clusters.iter().map(Text::as_str), MOST_NAMES)
}

fn verb(change: Change) -> &'static str {
    match change {
        Change::Added => "added",
        Change::Removed => "removed",
        Change::Changed => "changed",
    }
}

/// A field's path, then its old lines behind `-` and its new ones behind `+`.
fn field_lines(field: &FieldChange) -> Vec<String> {
    let old = field.old.as_ref().map(value_as_text).unwrap_or_default();
    let new = field.new.as_ref().map(value_as_text).unwrap_or_default();
    let mut lines = changed_lines(&old, &new);
    if lines.is_empty() {
        // Both sides are masked, and so look the same.
        lines.push(format!("- {}", old.trim_end()));
        lines.push(format!("+ {}", new.trim_end()));
    }
    lines.insert(0, format!("@ {}", field.path));
    lines.iter().map(|line| printable(line).into()).collect()
}

fn value_as_text(value: &Node) -> String {
    if value.text().contains('\n') {
        value.text().into()
    } else {
        yaml::emit(value)
    }
}

fn changed_lines(old: &str, new: &str) -> Vec<String> {
    let diff = TextDiff::configure()
        .timeout(Duration::from_secs(1))
        .diff_lines(old, new);
    let mut lines = Vec::new();
    for operation in diff.grouped_ops(LINES_OF_CONTEXT).iter().flatten() {
        for change in diff.iter_changes(operation) {
            let text = change.value().trim_end_matches('\n');
            lines.push(format!("{} {text}", change.tag()));
        }
    }
    lines
}
