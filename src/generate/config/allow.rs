//! The warnings that a generator does not want.

use crate::diagnostic::{Code, Report, Result, Severity, Span, closest};
use crate::yaml::Node;

/// The annotation that lists, separated by commas, the warnings that a generator does not want.
pub const ALLOW_ANNOTATION: &str = "generator.policy.open-cluster-management.io/allow";

/// The warnings that a generator silences.
pub fn allowed_warnings(document: &Node, report: &mut Report) -> Vec<Code> {
    let list = &document.annotations()[ALLOW_ANNOTATION];
    let mut codes = Vec::new();
    for text in [list].into_iter().chain(list.items()) {
        for name in text.text().split([',', ' ', '\n']) {
            if !name.is_empty() {
                codes.extend(report.accept(warning_named(name, list.span)));
            }
        }
    }
    codes
}

fn warnings() -> impl Iterator<Item = Code> {
    let codes = Code::ALL.iter().copied();
    codes.filter(|code| code.severity() == Severity::Warning)
}

pub fn warning_named(name: &str, span: Span) -> Result<Code> {
    if let Some(code) = warnings().find(|code| code.name().eq_ignore_ascii_case(name)) {
        return Ok(code);
    }
    let error = Code::InvalidValue.at(span, format!("`{name}` is not the code of a warning"));
    let is_of_error = Code::ALL.iter().any(|it| it.name() == name);
    Err(
        match closest(name, warnings().map(Code::name)).filter(|_| !is_of_error) {
            Some(code) => error.help(format!("did you mean `{code}`?")),
            None => error.help(
                "write the code from between a warning's brackets; errors cannot be silenced",
            ),
        },
    )
}
