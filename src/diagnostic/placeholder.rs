//! `${NAME}` where a step of the user's own would have filled in a value.

use std::collections::BTreeSet;

use super::code::{Code, Severity};
use super::finding::Finding;
use super::source::Sources;

/// The findings that a placeholder gives in place of a value.
const CODES: [Code; 9] = [
    Code::InvalidValue,
    Code::InvalidName,
    Code::InvalidNamespace,
    Code::InvalidLabel,
    Code::InvalidSelector,
    Code::InvalidPlacement,
    Code::WrongType,
    Code::UnreadableFile,
    Code::DanglingReference,
];

/// Leaves of sorted findings only the first that is about a placeholder, and has it name them all.
pub(super) fn say_once(findings: &mut Vec<Finding>, sources: &Sources) {
    let (mut names, mut first, mut position) = (BTreeSet::new(), None, 0);
    findings.retain(|finding| {
        let name = placeholder_of(finding, sources);
        let is_kept = name.is_none() || first.is_none();
        if name.is_some() {
            first.get_or_insert(position);
        }
        names.extend(name);
        position += 1;
        is_kept
    });
    let Some(finding) = first.map(|position| &mut findings[position]) else {
        return;
    };
    let mut listed = Vec::from_iter(names.iter().take(MOST_NAMES).map(|it| format!("`{it}`")));
    if names.len() > MOST_NAMES {
        listed.push(format!("{} more", names.len() - MOST_NAMES));
    }
    finding.message = format!("placeholders are not filled in: {}", listed.join(", "));
    let otherwise = match finding.severity {
        Severity::Error => "or list the directory under `exclude`".into(),
        Severity::Warning => format!("or allow `{}`", finding.code.name()),
    };
    finding.help = Some(format!(
        "run the step that fills them first, such as `envsubst`, and check its result; {otherwise}"
    ));
    finding.related.clear();
}

const MOST_NAMES: usize = 5;

fn placeholder_of(finding: &Finding, sources: &Sources) -> Option<String> {
    if !CODES.contains(&finding.code) {
        return None;
    }
    let source = sources.get(finding.span)?;
    let text = source.text.get(finding.span.range())?;
    let (_, rest) = text.split_once("${").filter(|_| !text.contains('\n'))?;
    // Only the name is shown, as the default in `${NAME:-default}` may be a secret.
    let length = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')?;
    (length > 0 && rest.contains('}')).then(|| format!("${{{}}}", &rest[..length]))
}
