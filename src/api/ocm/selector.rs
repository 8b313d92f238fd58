//! A label selector as the hub reads it.

use crate::api::kube::selector::{self, Selector, SelectorDialect};
use crate::diagnostic::{Code, Diagnostic, Report, Result};
use crate::yaml::Node;

/// Why the hub rejects a selector.
#[derive(Debug)]
pub struct InvalidSelector {
    pub first: Diagnostic,
    pub others: Vec<Diagnostic>,
}

impl InvalidSelector {
    pub fn mistakes(self) -> impl Iterator<Item = Diagnostic> {
        std::iter::once(self.first).chain(self.others)
    }
}

/// Reads a selector. Null matches everything, and one bad key, value or operator spoils the whole.
pub fn hub_selector(node: &Node) -> Result<Selector, InvalidSelector> {
    let mut report = Report::default();
    let selector = selector::read(node, SelectorDialect::Hub, &mut report).unwrap_or_default();
    let mut mistakes: Vec<Diagnostic> = report.iter().cloned().collect();
    mistakes.extend(selector.invalid_labels());
    if mistakes.is_empty() {
        return Ok(selector);
    }
    Err(InvalidSelector {
        first: mistakes.remove(0),
        others: mistakes,
    })
}

/// [`hub_selector`] for a placement, which is invalid if its selector is.
pub(super) fn placement_selector(node: &Node) -> Result<Selector> {
    hub_selector(node).map_err(|InvalidSelector { first, .. }| {
        let message = format!("invalid selector: {}", first.message);
        let help = first.help.as_deref().unwrap_or("correct the selector");
        Code::InvalidPlacement.at(first.span, message).help(help)
    })
}

#[cfg(test)]
mod tests {
    use super::hub_selector;
    use crate::yaml;

    /// The selector in kubectl's syntax, or else how many mistakes it has.
    fn read(text: &str) -> Result<String, usize> {
        let documents = yaml::parse_embedded(&format!("selector: {text}").into()).unwrap();
        match hub_selector(&documents[0]["selector"]) {
            Ok(selector) => Ok(selector.to_string()),
            Err(invalid) => Err(invalid.mistakes().count()),
        }
    }

    #[test]
    fn one_bad_part_spoils_a_selector() {
        let cases = [
            ("null", Ok("")),
            ("{}", Ok("")),
            ("{matchLabels: {env: prod}}", Ok("env=prod")),
            ("{matchLabels: {env: red hat}}", Err(1)),
            ("{matchLabels: {a b: c d, env: prod}}", Err(2)),
            ("{matchLabels: {nodes: 3}}", Err(1)),
            ("{env: prod}", Err(1)),
            ("env=prod", Err(1)),
        ];
        for (text, expected) in cases {
            assert_eq!(read(text), expected.map(String::from), "{text}");
        }
    }

    #[test]
    fn a_requirement_takes_only_what_the_hub_knows() {
        let cases = [
            ("operator: In, values: [a, b]", Ok("k in (a,b)")),
            ("operator: In, values: ['a,b']", Err(1)),
            ("operator: in, values: [a]", Err(1)),
            ("operator: Gt, values: ['1']", Err(1)),
        ];
        for (fields, expected) in cases {
            let text = format!("{{matchExpressions: [{{key: k, {fields}}}]}}");
            assert_eq!(read(&text), expected.map(String::from), "{fields}");
        }
    }
}
