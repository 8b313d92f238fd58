//! The secrets that diagnostics quote.

use rustc_hash::FxHashSet;

use super::embedded::values_in_text;
use super::hide::PLACEHOLDER;
use super::mark::{has_value_in_key, mark_values};
use crate::diagnostic::{Diagnostic, Report};
use crate::yaml::Node;

/// The text of each secret in some objects.
pub(super) fn values_in(objects: &[Node]) -> Vec<String> {
    let mut values = Vec::new();
    for object in objects {
        mark_values(object).walk(&mut |node| {
            let text = node.text();
            if node.is_secret() || has_value_in_key(node) {
                values.push(text.to_string());
                values.extend(node.entries().iter().map(|entry| entry.key.to_string()));
            } else {
                let ranges = values_in_text(text).into_iter();
                values.extend(ranges.map(|it| text[it].trim_matches(['"', '\'']).to_string()));
            }
        });
    }
    values.retain(|value| !value.is_empty());
    values
}

/// Takes the secrets of some objects out of the diagnostics about them, which quote bad values.
pub fn conceal(report: &mut Report, objects: &[Node]) {
    if report.is_empty() {
        return;
    }
    let secrets = FxHashSet::from_iter(values_in(objects));
    for quote in ['`', '"'] {
        let with_quote = Vec::from_iter(secrets.iter().filter(|it| it.contains(quote)));
        for diagnostic in report.iter_mut() {
            for text in diagnostic.help.iter_mut().chain([&mut diagnostic.message]) {
                let parts = text.split(quote).filter(|it| secrets.contains(*it));
                let quoted = Vec::from_iter(parts.map(String::from));
                for secret in with_quote.iter().copied().chain(&quoted) {
                    *text = text.replace(&format!("{quote}{secret}{quote}"), PLACEHOLDER);
                }
            }
        }
    }
}

/// The same for one diagnostic about one object.
pub fn concealed(diagnostic: Diagnostic, object: &Node) -> Diagnostic {
    let ((), mut report) = Report::gather(|it| it.push(diagnostic));
    conceal(&mut report, std::slice::from_ref(object));
    report.iter().next().expect("it was just added").clone()
}
