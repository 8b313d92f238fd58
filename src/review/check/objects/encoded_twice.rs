//! The result of `fromSecret`, which is base64 already, where it is encoded again.

use super::written::Wrapped;
use crate::diagnostic::{Code, Report};

pub(super) fn check(wrapped: &Wrapped, report: &mut Report) {
    let object = wrapped.object();
    if !object.is_a("", "Secret") || !wrapped.is_writable() {
        return;
    }
    let places: [(&str, &[&str], &str); 3] = [
        ("stringData", &["fromSecret"], "write it under `data`"),
        ("data", &["fromSecret", "base64enc"], "remove `base64enc`"),
        ("data", &["fromSecret", "b64enc"], "remove `b64enc`"),
    ];
    for (field, functions, help) in places {
        for entry in object[field]
            .entries()
            .iter()
            .filter(|it| pipeline(it.value.text()) == functions)
        {
            let message =
                format!("`fromSecret` gives base64, so this value of `{field}` is encoded twice");
            report.push(
                Code::TemplateGarbledValue
                    .at(entry.value.span, message)
                    .help(help),
            );
        }
    }
}

/// The functions of a value that is one action, less `protect`. It is empty for any other.
fn pipeline(value: &str) -> Vec<&str> {
    let action = value
        .trim()
        .strip_prefix("{{")
        .and_then(|it| it.strip_suffix("}}"));
    let action = action.filter(|it| !it.contains("}}")).unwrap_or_default();
    let commands = action
        .trim_start_matches("hub")
        .trim_start_matches('-')
        .split('|');
    commands
        .filter_map(|it| it.split_whitespace().next())
        .filter(|it| *it != "protect")
        .collect()
}
