//! A `$placeholder` of a ZTP source that nothing has replaced.

use super::written::Wrapped;
use crate::diagnostic::{Code, Report, Span};

pub(super) fn check(wrapped: &Wrapped, report: &mut Report) {
    let object = wrapped.object();
    // The controller goes only by the name of a forbidden object that has one.
    let is_named = wrapped.entry().is_must_not_have() && !object.name().is_empty();
    let compared = if is_named {
        &object["metadata"]["name"]
    } else {
        object
    };
    let mut examine = |text: &str, span: Span| {
        let name = text
            .strip_prefix('$')
            .filter(|it| it.starts_with(char::is_lowercase));
        let is_whole =
            name.is_some_and(|it| it.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'));
        let has_mcp = text.contains("$mcp") && !text.contains(['\n', '{', ' ']);
        if is_whole || has_mcp {
            let (shown, help) = match has_mcp {
                true => (
                    "$mcp",
                    "only a PolicyGenTemplate with `mcp` replaces it, and only in its sources; write the pool's name",
                ),
                false => (
                    text,
                    "set this field in the entry or in a patch, or remove it",
                ),
            };
            report.push(
                Code::LeftoverPlaceholder
                    .at(span, format!("`{shown}` reaches the cluster as it is"))
                    .help(help),
            );
        }
    };
    compared.walk(&mut |node| {
        examine(node.text(), node.span);
        node.entries()
            .iter()
            .for_each(|it| examine(&it.key, it.key_span));
    });
}
