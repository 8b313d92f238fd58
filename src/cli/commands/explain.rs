//! `explain`.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::api::ocm::release::Release;
use crate::cli::exit::Exit;
use crate::cli::manual::{self, Field};
use crate::cli::session::Session;
use crate::diagnostic::{Code, Severity, closest};
use crate::template;

#[derive(clap::Args)]
pub struct Arguments {
    /// A code such as `every-cluster`, a field such as `policies.severity`, or a template function; with none, list them
    #[arg(value_name = "CODE|FIELD|FUNCTION")]
    topic: Option<String>,
}

pub fn run(session: &Session, arguments: &Arguments) -> anyhow::Result<Exit> {
    let fields = manual::fields();
    let text = match &arguments.topic {
        Some(topic) => explain(&bare(topic), &fields)?,
        None => {
            let codes = Vec::from_iter(Code::ALL.iter().map(|code| code.name()));
            let (fields, codes) = (children("", &fields).join("\n  "), codes.join("\n  "));
            let functions = BTreeSet::from_iter(template::function_names());
            let rows = Vec::from_iter(Vec::from_iter(functions).chunks(8).map(|it| it.join(" ")));
            format!(
                "Fields:\n  {fields}\n\nCodes:\n  {codes}\n\nTemplate functions:\n  {}\n",
                rows.join("\n  ")
            )
        }
    };
    session.print([text])?;
    Ok(Exit::Success)
}

/// A topic as it may have been copied: `error[code]`, or `policies[0].name`.
fn bare(topic: &str) -> String {
    let code = ["error[", "warning[", "["]
        .iter()
        .find_map(|it| topic.strip_prefix(it));
    if let Some(code) = code {
        return code.trim_end_matches([']', ':']).into();
    }
    let steps = topic.trim_matches('.').split('.');
    Vec::from_iter(steps.filter_map(|step| step.split('[').next())).join(".")
}

fn explain(topic: &str, fields: &[Field]) -> anyhow::Result<String> {
    let mut codes = Code::ALL.iter();
    if let Some(&code) = codes.find(|code| code.name().eq_ignore_ascii_case(topic)) {
        return Ok(explain_code(code));
    }
    let ending = format!(".{topic}").to_ascii_lowercase();
    let exact = fields.iter().find(|it| it.path.eq_ignore_ascii_case(topic));
    let found = match exact {
        Some(field) => vec![field],
        None => Vec::from_iter(
            fields
                .iter()
                .filter(|it| it.path.to_ascii_lowercase().ends_with(&ending)),
        ),
    };
    let function = template::function_names().find(|it| *it == topic);
    let function = function.or_else(|| {
        template::function_names().find(|it| it.eq_ignore_ascii_case(topic) && found.is_empty())
    });
    let mut paragraphs = Vec::from_iter(function.map(|it| (it.to_string(), explain_function(it))));
    if found.is_empty() && paragraphs.is_empty() {
        let paths = fields.iter().map(|field| field.path.as_str());
        let names = paths.clone().filter_map(|path| path.rsplit('.').next());
        let known = Code::ALL
            .iter()
            .map(|code| code.name())
            .chain(paths)
            .chain(names)
            .chain(template::function_names().map(|it| -> &str { it }));
        match closest(topic, known) {
            Some(meant) => {
                anyhow::bail!("`{topic}` is no code, field or function; did you mean `{meant}`?")
            }
            None => {
                anyhow::bail!("`{topic}` is no code, field or function; `explain` alone lists them")
            }
        }
    }
    // A field that is inherited has one text at several levels.
    for field in found {
        let text = explain_field(field, fields);
        match paragraphs.iter_mut().find(|(_, known)| *known == text) {
            Some((paths, _)) => *paths += &format!("\n{}", field.path),
            None => paragraphs.push((field.path.clone(), text)),
        }
    }
    let paragraphs = paragraphs
        .iter()
        .map(|(paths, text)| format!("{paths}\n{text}"));
    Ok(Vec::from_iter(paragraphs).join("\n"))
}

fn explain_code(code: Code) -> String {
    let (name, cause) = (code.name(), manual::cause_of(code));
    let mut text = format!("{}[{name}]\n  Cause: {cause}\n", code.severity().name());
    if code.severity() == Severity::Warning {
        text += "  To accept it, list it under `allow` in `.policy-generator.yaml`.\n";
    }
    text
}

fn explain_function(name: &str) -> String {
    let signature = template::signature(name).unwrap_or_default();
    // The engine tells three kinds of `any` apart.
    let signature = signature.replace("top", "any").replace("item", "any");
    let (takes, gives) = signature.split_once("->").unwrap_or_default();
    let takes = if takes.is_empty() {
        "nothing"
    } else {
        takes.trim()
    };
    let [on_hub, on_cluster] = [true, false].map(|it| match Release::of_function(name, it) {
        Release::FIRST => "in every release".into(),
        release => format!("from ACM {release}"),
    });
    let mut text = format!(
        "  A template function. A pipe gives it its last argument.\n  Takes: {takes}\n  Gives:{gives}\n"
    );
    if name != "skipObject" {
        text += &format!("  On the hub: {on_hub}\n");
    }
    text += &format!("  On a cluster: {on_cluster}\n");
    if template::depends_on_chance(name) {
        text += "  Its result is new at each evaluation, and is undetermined here.\n";
    }
    text
}

fn explain_field(field: &Field, fields: &[Field]) -> String {
    let description = field.schema["description"].as_str().unwrap_or_default();
    let mut text = format!("  {description}\n");
    let words = field.schema["anyOf"][0]["enum"]
        .as_array()
        .into_iter()
        .flatten();
    let words = Vec::from_iter(words.filter_map(Value::as_str));
    if !words.is_empty() {
        text += &format!("  One of: {}\n", words.join(", "));
    }
    let inner = children(&format!("{}.", field.path), fields);
    if !inner.is_empty() {
        text += &format!("  Fields: {}\n", inner.join(", "));
    }
    text
}

fn children<'a>(prefix: &str, fields: &'a [Field]) -> Vec<&'a str> {
    let below = fields.iter().filter_map(|it| it.path.strip_prefix(prefix));
    below.filter(|rest| !rest.contains('.')).collect()
}
