//! The type of one value, and the limits on it.

use std::sync::{Arc, LazyLock};

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use regex::Regex;

use super::model::Schema;
use super::unknown_fields::is_slip;
use super::walker::Walker;
use crate::api::go_regex;
use crate::api::kube::quantity;
use crate::api::ocm::vocabulary::is_duration;
use crate::diagnostic::{Code, Diagnostic, did_you_mean};
use crate::work::Memo;
use crate::yaml::{self, Kind, Node, Text};

/// Go's decoder ignores the bits that the last character has to spare.
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);

pub(super) fn problem(walker: &Walker, node: &Node, schema: Schema) -> Option<Diagnostic> {
    let is_loose = walker.rules.is_only_compared
        && node.is_scalar()
        && !matches!(schema.type_name(), "object" | "array");
    // A custom object's status is dropped before it is validated.
    if walker.is_in_status() && walker.rules.is_exact && node.is_scalar() {
        return None;
    }
    let type_name = match schema.type_name() {
        _ if is_loose => "",
        "int-or-text" if walker.rules.is_decoded_by_go && node.is_number() => "number",
        name => name,
    };
    if let Some((expected, help)) = other_type(node, type_name) {
        // Keys that are filled in later may turn a mapping into anything.
        if node
            .entries()
            .iter()
            .any(|it| (walker.rules.is_filled_later)(&it.key))
        {
            return None;
        }
        let message = format!(
            "{} takes {expected}, not {}",
            walker.name(),
            node.describe()
        );
        return Some(Code::WrongType.at(node.span, message).help(help));
    }
    if !node.is_scalar() {
        return None;
    }
    let (text, name) = (node.text(), || walker.name());
    if schema.format() == "byte"
        && !is_loose
        && BASE64.decode(text.replace(['\r', '\n'], "")).is_err()
    {
        let help = "encode it, or in a Secret write it under `stringData`";
        return Some(
            Code::WrongType
                .at(node.span, format!("{} is not base64", name()))
                .help(help),
        );
    }
    if type_name == "quantity" && node.is_string() && quantity::parse(text.trim()).is_none() {
        let error = Code::WrongType.at(
            node.span,
            format!("{} takes a quantity, not {}", name(), shown(node)),
        );
        return Some(error.help("write a number with a unit such as `m`, `Mi` or `Gi`"));
    }
    if text.is_empty() && schema.0["minLength"].as_i64() == Some(1) {
        let error = Code::InvalidValue.at(node.span, format!("{} cannot be empty", name()));
        return Some(error.help("fill it in, or remove it"));
    }
    let help = other_word(walker, node, schema).or_else(|| broken_limit(node, schema))?;
    let message = match schema.format() {
        "interval" => format!("{} is not a valid `evaluationInterval`", shown(node)),
        _ => format!("{} is not a valid {}", shown(node), name()),
    };
    Some(Code::InvalidValue.at(node.span, message).help(help))
}

fn shown(node: &Node) -> String {
    if node.is_secret() || node.text().len() > 200 {
        return "its value".into();
    }
    format!("`{}`", node.text())
}

/// What is expected, and what to write, if the value is of another type.
fn other_type(node: &Node, type_name: &str) -> Option<(&'static str, &'static str)> {
    let is_whole = || node.is_number() && number(node).is_some_and(|it| it.fract() == 0.0);
    let (fits, expected, help) = match type_name {
        "object" => (node.is_map(), "a mapping", "write `key: value` pairs"),
        "array" => (node.is_list(), "a list", "start each item with `- `"),
        "boolean" => (
            is_boolean(node),
            "a Boolean",
            "write `true` or `false`, without quotes",
        ),
        "string" => (node.is_string(), "text", "write one value, in quotes"),
        "integer" => (is_whole(), "a whole number", "write one, without quotes"),
        "number" => (node.is_number(), "a number", "write one, without quotes"),
        "int-or-text" => (
            node.is_string() || is_whole(),
            "text or a whole number",
            "write one value, in quotes",
        ),
        "quantity" => (
            node.is_string() || node.is_number(),
            "a quantity",
            "write one, such as `500m` or `1Gi`",
        ),
        _ => return None,
    };
    (!fits).then_some((expected, help))
}

/// kubectl reads YAML 1.1, in which an unquoted `no` is a Boolean too.
fn is_boolean(node: &Node) -> bool {
    node.kind() == Kind::Bool
        || (node.kind() == Kind::Plain && yaml::boolean(node.text()).is_some())
}

fn number(node: &Node) -> Option<f64> {
    node.canonical().parse().ok().filter(|_| node.is_number())
}

/// What to write, if the value is not among the schema's words.
fn other_word(walker: &Walker, node: &Node, schema: Schema) -> Option<String> {
    let (words, text) = (schema.words(), node.text());
    if words.is_empty() || words.contains(node) || walker.is_in_status() {
        return None;
    }
    let is_mistake = || {
        !text.contains(|c: char| c.is_ascii_digit())
            && !text.is_empty()
            && words.iter().any(|it| is_slip(text, it.text()))
    };
    (walker.rules.is_exact || is_mistake()).then(|| did_you_mean(text, &usual_spellings(schema)))
}

pub(super) fn usual_spellings(schema: Schema<'_>) -> Vec<&str> {
    let mut usual = Vec::from_iter(schema.words().iter().map(Node::text));
    usual.dedup_by(|a, b| a.eq_ignore_ascii_case(b));
    usual
}

/// What to write, if the value is outside a range, a length or a pattern.
fn broken_limit(node: &Node, schema: Schema) -> Option<String> {
    let limit = |name: &str| number(&schema.0[name]);
    if let Some(value) = number(node) {
        return match (limit("minimum"), limit("maximum")) {
            (Some(least), _) if value < least => Some(format!("write at least {least}")),
            (_, Some(most)) if value > most => Some(format!("write at most {most}")),
            (Some(least), _) if value == least && schema.is_set("exclusiveMinimum") => {
                Some(format!("write more than {least}"))
            }
            (_, Some(most)) if value == most && schema.is_set("exclusiveMaximum") => {
                Some(format!("write less than {most}"))
            }
            _ => limit("multipleOf")
                .filter(|it| it.fract() == 0.0 && value % it != 0.0)
                .map(|it| format!("write a multiple of {it}")),
        };
    }
    let text = node.text();
    let is_duration = || !text.is_empty() && is_duration(text);
    match schema.format() {
        "interval" if !matches!(text, "watch" | "never") && !is_duration() => {
            return Some(
                "write `watch`, `never` or a duration such as `30s`, `1h30m` or `1.5h`".into(),
            );
        }
        "hours" if !is_duration() => {
            return Some(
                "write a duration with no unit above hours, such as `720h` or `1h30m`".into(),
            );
        }
        _ => {}
    }
    let length = || text.chars().count() as f64;
    match (limit("minLength"), limit("maxLength")) {
        (Some(least), _) if length() < least => {
            return Some(format!("write at least {least} characters"));
        }
        (_, Some(most)) if length() > most => {
            return Some(format!("write at most {most} characters"));
        }
        _ => {}
    }
    let pattern = schema.0["pattern"]
        .non_empty()
        .filter(|_| node.is_string())?
        .text();
    (!may_match(pattern, text)).then(|| format!("it must match `{pattern}`"))
}

/// A pattern that cannot be read as Go reads it refuses nothing.
fn may_match(pattern: &str, text: &str) -> bool {
    static PATTERNS: LazyLock<Memo<Text, Option<Arc<Regex>>>> = LazyLock::new(Memo::default);
    let compile = || {
        Regex::new(&go_regex::translate(pattern)?)
            .ok()
            .map(Into::into)
    };
    PATTERNS
        .once(pattern.into(), compile)
        .is_none_or(|it| it.is_match(text))
}
