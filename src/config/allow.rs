//! The warnings that a generator does not want.

use crate::diagnostic::{Code, Report, Severity, closest};
use crate::yaml::Node;

/// The annotation that lists, separated by commas, the warnings that a generator does not want.
pub const ALLOW_ANNOTATION: &str = "generator.policy.open-cluster-management.io/allow";

/// The warnings that a generator silences.
pub fn allowed_warnings(document: &Node, report: &mut Report) -> Vec<Code> {
    let list = &document.annotations()[ALLOW_ANNOTATION];
    let warnings = || {
        Code::ALL
            .iter()
            .copied()
            .filter(|code| code.severity() == Severity::Warning)
    };
    let texts = [list].into_iter().chain(list.items()).map(Node::text);
    let names = texts
        .flat_map(|text| text.split([',', ' ', '\n']))
        .filter(|name| !name.is_empty());
    let find = |name: &str| {
        warnings()
            .find(|code| code.name().eq_ignore_ascii_case(name))
            .ok_or_else(|| {
                let error = Code::InvalidValue
                    .at(list.span, format!("`{name}` is not the code of a warning"));
                error.help(match closest(name, warnings().map(Code::name)) {
                    Some(code) => format!("did you mean `{code}`?"),
                    None => "write the code from between a warning's brackets; errors cannot be \
                             silenced"
                        .into(),
                })
            })
    };
    names.filter_map(|name| report.accept(find(name))).collect()
}
