//! A changed field as the lines of a diff.

use std::time::Duration;

use similar::TextDiff;

use super::shorten::more_lines;
use crate::api::compare::FieldChange;
use crate::api::ocm::policy::Template;
use crate::api::secret;
use crate::yaml::{self, Node};

const LINES_OF_CONTEXT: usize = 2;
const MOST_LINES_OF_OBJECT: usize = 12;

/// A field's place, then its old lines behind `-` and its new ones behind `+`.
pub(super) fn field_lines(field: &FieldChange) -> Vec<String> {
    let old = field.old.as_ref().map(value_as_text).unwrap_or_default();
    let new = field.new.as_ref().map(value_as_text).unwrap_or_default();
    let mut lines = changed_lines(&old, &new);
    if lines.is_empty() {
        // Both sides are masked, and so look the same.
        lines.extend(["-", "+"].map(|sign| format!("{sign} {}", secret::PLACEHOLDER)));
    }
    lines.insert(0, format!("@ {}", field.place));
    lines
}

/// The same, but a long template or entry that is added or removed is only named.
pub(super) fn short_field_lines(field: &FieldChange) -> Vec<String> {
    let mut lines = field_lines(field);
    let (sign, item) = match (&field.old, &field.new) {
        (None, Some(item)) => ('+', Template(item)),
        (Some(item), None) => ('-', Template(item)),
        _ => return lines,
    };
    if item.object().is_map() && lines.len() > MOST_LINES_OF_OBJECT {
        let more = lines.split_off(1).len();
        let entries = item
            .as_configuration_policy()
            .into_iter()
            .flat_map(|it| it.object_templates());
        for entry in entries {
            let object = secret::shown_identity(entry.object(), false);
            lines.push(format!("{sign} {} {object}", entry.compliance_type()));
        }
        lines.push(
            format!(
                "{sign} {} {}",
                item.0["complianceType"].text(),
                more_lines(more)
            )
            .replace("  ", " "),
        );
    }
    lines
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
