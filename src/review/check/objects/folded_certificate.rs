//! A certificate or a key whose lines YAML has folded into one.

use super::written::Wrapped;
use crate::diagnostic::{Code, Report};

pub(super) fn check(wrapped: &Wrapped, report: &mut Report) {
    wrapped.object().walk(&mut |node| {
        let Some(rest) = node.text().trim().strip_prefix("-----BEGIN ") else {
            return;
        };
        let is_folded = rest
            .split_once("-----")
            .is_some_and(|it| it.1.starts_with(' ') && !it.1.contains('\n'));
        if is_folded && rest.contains(" -----END ") && !rest.contains("{{") && wrapped.is_writable()
        {
            let message =
                "the line breaks of this PEM text have become spaces, so no program can read it";
            let help = "write it in a `|` block, and end an action there with `| autoindent`";
            report.push(Code::UnreadableValue.at(node.span, message).help(help));
        }
    });
}
