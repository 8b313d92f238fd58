//! An enforced value that is new at each evaluation.

use super::written::Wrapped;
use crate::api::actions::actions_in;
use crate::diagnostic::{Code, Report};
use crate::fleet::delivery::disables_templates;
use crate::template::depends_on_chance;

/// With one of these, a template may keep the value that exists.
const GUARDS: [&str; 8] = [
    "lookup", ".Object", "default", "coalesce", "ternary", "if", "or", "with",
];

pub(super) fn check(entries: &[Wrapped], report: &mut Report) {
    for own in entries.chunk_by(|a, b| a.template == b.template) {
        if !words(own[0].configuration.raw_templates().text()).any(is_guard) {
            own.iter().for_each(|it| check_one(it, report));
        }
    }
}

fn check_one(wrapped: &Wrapped, report: &mut Report) {
    let configuration = wrapped.configuration;
    if !wrapped.is_enforced
        || !wrapped.is_writable()
        || configuration.rests_when_compliant()
        || disables_templates(configuration.0)
    {
        return;
    }
    let (mut first, mut is_guarded) = (None, false);
    wrapped.object().walk(&mut |node| {
        for word in words(node.text()) {
            is_guarded |= is_guard(word);
            if first.is_none() && depends_on_chance(word) {
                first = Some((node.span, word));
            }
        }
    });
    if let Some((span, function)) = first
        && !is_guarded
    {
        let message = format!(
            "`{function}` gives another value at each evaluation, so the object is rewritten for ever"
        );
        let help =
            "read the value that exists with `lookup`, and make a new one only if there is none";
        report.push(Code::EndlessRewrite.at(span, message).help(help));
    }
}

/// The words of the actions that the cluster resolves.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let actions = actions_in(text).into_iter().flatten();
    actions
        .filter(|it| !it.is_for_hub())
        .flat_map(|it| it.words)
}

fn is_guard(word: &str) -> bool {
    GUARDS.contains(&word) || word.starts_with(".Object.")
}
