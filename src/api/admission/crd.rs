//! Holding an object against its CRD, as an API server with strict validation does.

use crate::api::ocm::schema::{Field, Schema, Shape};
use crate::api::ocm::vocabulary::interval;
use crate::diagnostic::{Code, Diagnostic, Report, Span, Spanned, closest, did_you_mean, or_list};
use crate::yaml::{self, Kind, Node};

/// Whose API server the object is sent to.
#[derive(Clone, Copy, PartialEq)]
pub enum Server {
    Hub,
    /// The object is a template, so the hub's own templates in it are resolved first.
    Cluster,
}

const STANDARD_FIELDS: [&str; 4] = ["apiVersion", "kind", "metadata", "status"];

pub fn validate(object: &Node, schema: &Schema, server: Server, report: &mut Report) {
    let mut validator = Validator {
        kind: schema.kind,
        server,
        report,
    };
    if object.api_version() != schema.api_version {
        let problem = format!("it is not served as `{}`", object.api_version());
        let error = validator.refusal(Code::InvalidValue, object["apiVersion"].span, &problem);
        validator
            .report
            .push(error.help(format!("write `{}`", schema.api_version)));
    }
    let own_fields = object.filtered(|entry| !STANDARD_FIELDS.contains(&&*entry.key));
    validator.fields(&own_fields, object.span, "it", schema.fields);
}

struct Validator<'a> {
    kind: &'static str,
    server: Server,
    report: &'a mut Report,
}

impl Validator<'_> {
    fn refusal(&self, code: Code, span: Span, problem: &str) -> Diagnostic {
        let server = match self.server {
            Server::Hub => "the hub",
            Server::Cluster => "the managed cluster",
        };
        code.at(
            span,
            format!("{server} refuses this {}: {problem}", self.kind),
        )
    }

    fn refuse(&mut self, code: Code, span: Span, problem: &str, help: impl Into<String>) {
        let error = self.refusal(code, span, problem).help(help);
        self.report.push(error);
    }

    /// `place` is where to report what the value lacks.
    fn value(&mut self, node: &Node, place: Span, name: &str, shape: &Shape) {
        // A hub template can give a value of any type.
        if self.server == Server::Cluster && node.text().contains("{{hub") {
            return;
        }
        let span = node.span.or(place);
        let (fits, expected, help) = match shape {
            Shape::Anything | Shape::TextMap | Shape::Fields(_) => {
                (node.is_map(), "a mapping", "write `key: value` pairs")
            }
            Shape::List(_) => (node.is_list(), "a list", "start each item with `- `"),
            Shape::Boolean => (
                is_boolean(node),
                "a Boolean",
                "write `true` or `false`, without quotes",
            ),
            Shape::Text | Shape::Name | Shape::Word(_) | Shape::Interval => {
                (node.is_string(), "text", "write one value, in quotes")
            }
        };
        if !fits {
            let problem = format!("`{name}` takes {expected}, not {}", node.describe());
            return self.refuse(Code::WrongType, span, &problem, help);
        }
        match shape {
            Shape::Name if node.is_empty() => {
                self.refuse(
                    Code::InvalidValue,
                    span,
                    &format!("`{name}` cannot be empty"),
                    "fill it in, or remove it",
                );
            }
            Shape::Word(words) if !words.contains(&node.text()) => {
                let problem = format!("`{}` is not a valid `{name}`", node.text());
                self.refuse(
                    Code::InvalidValue,
                    span,
                    &problem,
                    did_you_mean(node.text(), &usual_spellings(words)),
                );
            }
            Shape::Interval => self.interval(node),
            Shape::TextMap => {
                for entry in node.entries().iter().filter(|entry| !entry.value.is_null()) {
                    self.value(&entry.value, entry.key_span, &entry.key, &Shape::Text);
                }
            }
            Shape::List(shape) => {
                for item in node.items() {
                    self.value(item, item.span.or(place), name, shape);
                }
            }
            Shape::Fields(fields) => self.fields(node, place, &format!("`{name}`"), fields),
            _ => {}
        }
    }

    fn interval(&mut self, node: &Node) {
        let checked = interval(&Spanned::new(node.text(), node.span));
        if node.is_empty() || !checked.is_ok_and(|word| word.value == node.text()) {
            let problem = format!("`{}` is not a valid `evaluationInterval`", node.text());
            let help = "write `watch`, `never` or a duration such as `30s`, `1h30m` or `1.5h`";
            self.refuse(Code::InvalidValue, node.span, &problem, help);
        }
    }

    fn fields(&mut self, mapping: &Node, place: Span, owner: &str, fields: &[Field]) {
        // The server drops a null, so it counts as absent.
        let is_missing = |field: &&Field| field.is_required && mapping[field.name].is_null();
        let mut missing: Vec<&str> = fields
            .iter()
            .filter(is_missing)
            .map(|field| field.name)
            .collect();
        let names: Vec<&str> = fields.iter().map(|field| field.name).collect();
        let mut strays = Vec::new();
        for entry in mapping.entries() {
            let span = entry.key_span.or(place);
            if let Some(field) = fields.iter().find(|field| field.name == entry.key) {
                if !entry.value.is_null() {
                    self.value(&entry.value, span, field.name, &field.shape);
                }
            } else if let Some(meant) = closest(&entry.key, names.iter().copied()) {
                // A misspelt field is one mistake, not also a missing one.
                missing.retain(|name| *name != meant);
                let problem = format!("unknown field `{}`", entry.key);
                self.refuse(
                    Code::UnknownField,
                    span,
                    &problem,
                    format!("did you mean `{meant}`?"),
                );
            } else {
                strays.push(entry);
            }
        }
        // Fields that stand together at the wrong level are one mistake too.
        if let Some(first) = strays.first() {
            let keys: Vec<&str> = strays.iter().map(|entry| entry.key.as_str()).collect();
            let problem = format!("{owner} takes no {}", or_list(&keys));
            let help = format!(
                "check the indentation; this level takes {}",
                or_list(&names)
            );
            self.refuse(Code::UnknownField, first.key_span.or(place), &problem, help);
        }
        if !missing.is_empty() {
            let problem = format!("{owner} has no {}", or_list(&missing));
            self.refuse(
                Code::MissingField,
                place,
                &problem,
                advice_for_missing(&missing, fields),
            );
        }
    }
}

fn advice_for_missing(missing: &[&str], fields: &[Field]) -> String {
    let mut parts = Vec::new();
    for field in fields.iter().filter(|field| missing.contains(&field.name)) {
        parts.push(match field.shape {
            Shape::Boolean => format!("`{}: false`", field.name),
            Shape::Word(words) => {
                format!("`{}`, as {}", field.name, or_list(&usual_spellings(words)))
            }
            _ => format!("`{}`", field.name),
        });
    }
    format!("add {}", parts.join("; and "))
}

fn usual_spellings(words: &[&'static str]) -> Vec<&'static str> {
    let mut usual = words.to_vec();
    usual.dedup_by(|a, b| a.eq_ignore_ascii_case(b));
    usual
}

/// kubectl reads YAML 1.1, in which an unquoted `no` is a Boolean too.
fn is_boolean(node: &Node) -> bool {
    node.kind() == Kind::Bool
        || (node.kind() == Kind::Plain && yaml::boolean(node.text()).is_some())
}
