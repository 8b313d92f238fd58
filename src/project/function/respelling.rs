//! Refusing a selector that kpt may have made from another, where its file cannot tell.
//!
//! kpt drops a lone `!`, even before quotes, and fills in `{env: }` as `{env: ''}`.

use crate::api::kube::selector::{Selector, Test, parse_string};
use crate::diagnostic::{Code, Report, Result, Source};
use crate::project::original::selectors_of;
use crate::yaml::{self, Entry, Kind, Node};

/// Whether kpt would respell a selector of a generator that is as its file has it.
pub(super) fn would_be_respelled(original: &Node) -> bool {
    let is_fragile = |node: &Node| matches!(node.kind(), Kind::Tagged | Kind::Null);
    let selectors = selectors_of(original);
    selectors.iter().any(|field| field.value.any(&is_fragile))
}

/// Checks the selectors of a generator that are known only from `list`.
pub(super) fn check(config: &Node, list: &Source, report: &mut Report) {
    for field in selectors_of(config) {
        if list.span.contains(field.value.span) {
            report.accept(check_negation(&field.value));
        }
        let mut labels = Vec::new();
        field.value.walk(&mut |node| labels.extend(node.entries()));
        for label in labels {
            report.accept(check_empty_value(label, list));
        }
    }
}

/// A text is in doubt if it is also a selector with `!` before it.
fn check_negation(value: &Node) -> Result<()> {
    let text = value.text().trim();
    let opposite = format!("!{text}");
    if value.kind() == Kind::Tagged || parse_string(&opposite, value.span).is_err() {
        return Ok(());
    }
    let Ok(selector) = parse_string(text, value.span) else {
        return Ok(());
    };
    let message = format!(
        "kpt passes `! {text}` as `{text}`, and the function cannot see which the file has"
    );
    let spelt_out = yaml::emit_line(&as_expressions(&selector));
    let help = format!("write `{spelt_out}`, or `\"{opposite}\"` for the negation");
    Err(Code::InvalidSelector.at(value.span, message).help(help))
}

fn as_expressions(selector: &Selector) -> Node {
    let mut expressions = Vec::new();
    for requirement in selector.requirements() {
        let (operator, values) = match &requirement.test {
            Test::In(values) => ("In", Some(Node::list(values))),
            Test::NotIn(values) => ("NotIn", Some(Node::list(values))),
            Test::Exists => ("Exists", None),
            Test::DoesNotExist => ("DoesNotExist", None),
            Test::Gt(bound) => ("Gt", Some(Node::list([*bound]))),
            Test::Lt(bound) => ("Lt", Some(Node::list([*bound]))),
        };
        let key = &requirement.key;
        expressions.push(crate::map! { "key" => key, "operator" => operator, "values" => values });
    }
    crate::map! { "matchExpressions" => Node::list(expressions) }
}

/// kpt fills in a missing value only between braces, and only with single quotes.
fn check_empty_value(label: &Entry, list: &Source) -> Result<()> {
    let span = label.value.span;
    if !list.span.contains(span) {
        return Ok(());
    }
    let from_value = list.text.get(span.range().start..).unwrap_or_default();
    if !from_value.starts_with("'',") && !from_value.starts_with("''}") {
        return Ok(());
    }
    let key = &label.key;
    let message = format!(
        "kpt passes `{{{key}: }}` as `{{{key}: ''}}`, and the function cannot see which the \
         file has"
    );
    let help = format!("give `{key}` a value; write an empty one in double quotes: `{key}: \"\"`");
    Err(Code::InvalidSelector.at(span, message).help(help))
}
