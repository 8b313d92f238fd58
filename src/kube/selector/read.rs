//! Reading each spelling of a selector. Whatever is not understood is an error, never a wider selector.

use super::model::{Part, Requirement, Selector, Test, bound};
use super::string::parse_string;
use crate::diagnostic::{Code, Diagnostic, Report, Result, Span, closest, did_you_mean};
use crate::yaml::{self, Entry, Kind, Node, Text};

const MATCH_LABELS: &str = "matchLabels";
const MATCH_EXPRESSIONS: &str = "matchExpressions";

/// Who reads the selector.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// This program: every spelling, in any letter case.
    Generator,
    /// The hub: exactly a LabelSelector.
    Hub,
}

/// Reads a selector, reporting every mistake in it. Null matches everything.
pub fn read(node: &Node, dialect: Dialect, report: &mut Report) -> Option<Selector> {
    let mut reader = Reader {
        dialect,
        errors: Report::default(),
    };
    let selector = reader.selector(node);
    let is_valid = !reader.errors.has_errors();
    report.append(reader.errors);
    is_valid.then_some(selector)
}

/// Whether a field holds no selector at all: null, `{}`, or a string of blanks.
pub fn is_blank(node: &Node) -> bool {
    node.text().trim().is_empty()
        && node.entries().is_empty()
        && !node.is_list()
        && node.kind() != Kind::Tagged
}

fn invalid(span: Span, message: impl Into<String>) -> Diagnostic {
    Code::InvalidSelector.at(span, message)
}

#[derive(Clone, Copy, PartialEq)]
enum Operator {
    Equals,
    NotEquals,
    In,
    NotIn,
    Exists,
    DoesNotExist,
    Gt,
    Lt,
}

/// The hub knows the first four.
const OPERATORS: [(&str, Operator); 15] = [
    ("In", Operator::In),
    ("NotIn", Operator::NotIn),
    ("Exists", Operator::Exists),
    ("DoesNotExist", Operator::DoesNotExist),
    ("Gt", Operator::Gt),
    ("Lt", Operator::Lt),
    ("Equals", Operator::Equals),
    ("NotEquals", Operator::NotEquals),
    ("NotExists", Operator::DoesNotExist),
    ("=", Operator::Equals),
    ("==", Operator::Equals),
    ("!=", Operator::NotEquals),
    ("!", Operator::DoesNotExist),
    (">", Operator::Gt),
    ("<", Operator::Lt),
];

struct Reader {
    dialect: Dialect,
    errors: Report,
}

impl Reader {
    fn is_word(&self, written: &str, word: &str) -> bool {
        if self.dialect == Dialect::Hub {
            written == word
        } else {
            written.eq_ignore_ascii_case(word)
        }
    }

    fn selector(&mut self, node: &Node) -> Selector {
        let is_structured = |entry: &Entry| {
            [MATCH_LABELS, MATCH_EXPRESSIONS]
                .iter()
                .any(|word| self.is_word(&entry.key, word))
        };
        let result = match node.kind() {
            Kind::Null => Ok(Selector::default()),
            Kind::Map | Kind::FixedMap => {
                if self.dialect == Dialect::Hub
                    || node.is_empty()
                    || node.entries().iter().any(is_structured)
                {
                    Ok(self.structured(node))
                } else {
                    Ok(self.pairs(node))
                }
            }
            Kind::List if self.dialect == Dialect::Generator => {
                Ok(Selector::of(self.requirements(node)))
            }
            Kind::Plain | Kind::Quoted | Kind::Folded if self.dialect == Dialect::Generator => {
                self.text(node)
            }
            Kind::Tagged => Err(unquoted_bang(node)),
            _ => Err(invalid(
                node.span,
                format!("a selector cannot be {}", node.describe()),
            )
            .help("write `key: value` pairs")),
        };
        self.errors.accept(result).unwrap_or_default()
    }

    fn text(&mut self, node: &Node) -> Result<Selector> {
        if !node.text().trim_start().starts_with(['[', '{']) {
            return parse_string(node.text(), node.span);
        }
        match yaml::parse_embedded(node).as_deref() {
            Ok([json]) if json.is_list() || !json.entries().is_empty() => Ok(self.selector(json)),
            _ => Err(invalid(
                node.span,
                "this selector starts like JSON, but is not a JSON list of requirements",
            )
            .help(r#"write it as '[{"key": "env", "operator": "In", "values": ["prod"]}]'"#)),
        }
    }

    fn structured(&mut self, node: &Node) -> Selector {
        let mut selector = Selector::default();
        for entry in node.entries() {
            let is_labels = self.is_word(&entry.key, MATCH_LABELS);
            if !is_labels && !self.is_word(&entry.key, MATCH_EXPRESSIONS) {
                self.errors.push(misspelt_field(entry).unwrap_or_else(|| {
                    invalid(
                        entry.key_span,
                        format!(
                            "`{}` cannot stand beside `matchLabels` or `matchExpressions`",
                            entry.key
                        ),
                    )
                    .help("move it under `matchLabels`")
                }));
                continue;
            }
            let part = self.part(entry, is_labels);
            let slot = if is_labels {
                &mut selector.match_labels
            } else {
                &mut selector.match_expressions
            };
            if !matches!(std::mem::replace(slot, part), Part::Absent) {
                self.errors.push(
                    invalid(entry.key_span, format!("`{}` is set twice", entry.key))
                        .help("remove one"),
                );
            }
        }
        // Commenting out the last term leaves a null behind, and a selector of nothing but nulls matches everything.
        if self.dialect == Dialect::Generator
            && let Some(entry) = node
                .entries()
                .first()
                .filter(|_| node.children().all(Node::is_null))
        {
            let message = format!(
                "`{}` has nothing under it, which would match everything",
                entry.key
            );
            let help = "add a term, remove the selector to inherit one, or write `matchLabels: {}` to match everything";
            self.errors
                .push(invalid(entry.key_span, message).help(help));
        }
        selector
    }

    fn part(&mut self, entry: &Entry, is_labels: bool) -> Part {
        let Entry { key, value, .. } = entry;
        if value.is_null() {
            Part::Null
        } else if is_labels && value.is_map() {
            let label = |entry: &Entry| {
                Ok(Requirement::new(
                    &*entry.key,
                    Test::In(vec![self.value(entry)?]),
                    entry.key_span,
                ))
            };
            let labels: Vec<_> = value.entries().iter().map(label).collect();
            Part::Given(
                labels
                    .into_iter()
                    .filter_map(|label| self.errors.accept(label))
                    .collect(),
            )
        } else if !is_labels && value.is_list() {
            Part::Given(self.requirements(value))
        } else {
            let expected = if is_labels {
                "`key: value` pairs"
            } else {
                "a list of `{key, operator, values}`"
            };
            self.errors.push(invalid(
                value.span,
                format!("`{key}` takes {expected}, not {}", value.describe()),
            ));
            Part::Absent
        }
    }

    /// The legacy form: `key: value`, `key: ""` and `key: [a, b]`.
    fn pairs(&mut self, node: &Node) -> Selector {
        if node.get("key").is_some() && (node.get("operator").is_some() || node["values"].is_list())
        {
            let error = invalid(
                node.span,
                "this is one requirement, but its fields would be read as labels",
            );
            self.errors
                .push(error.help("put `- ` before it to make it a list"));
        }
        let mut requirements = Vec::new();
        for entry in node.entries() {
            let test = match (misspelt_field(entry), entry.value.items()) {
                (Some(error), _) => Err(error),
                (_, [_, ..]) => self.values(&entry.key, &entry.value).map(Test::In),
                _ => self.value(entry).map(|value| {
                    if value.is_empty() {
                        Test::Exists
                    } else {
                        Test::In(vec![value])
                    }
                }),
            };
            requirements.extend(
                self.errors
                    .accept(test)
                    .map(|test| Requirement::new(&*entry.key, test, entry.key_span)),
            );
        }
        requirements.sort_by(|a, b| a.key.cmp(&b.key));
        Selector::of(requirements)
    }

    fn value(&self, entry: &Entry) -> Result<Text> {
        self.scalar(&entry.key, &entry.value, entry.key_span)
    }

    fn values(&self, key: &str, list: &Node) -> Result<Vec<Text>> {
        list.items()
            .iter()
            .map(|item| self.scalar(key, item, list.span))
            .collect()
    }

    fn scalar(&self, key: &str, node: &Node, span: Span) -> Result<Text> {
        match node.kind() {
            Kind::Tagged => Err(unquoted_bang(node)),
            Kind::Null => Err(invalid(span, format!("`{key}` has no value"))
                .help("give it one; an empty value is `\"\"`")),
            Kind::List if node.is_empty() => {
                Err(invalid(span, format!("`{key}` has no values")).help("list at least one"))
            }
            _ if node.is_string() || (node.is_scalar() && self.dialect == Dialect::Generator) => {
                Ok(node.text().into())
            }
            _ => Err(invalid(
                node.span,
                format!("the value of `{key}` is {}, not text", node.describe()),
            )
            .help("write one value, in quotes; several need `matchExpressions` with `In`")),
        }
    }

    fn requirements(&mut self, list: &Node) -> Vec<Requirement> {
        let results: Vec<_> = list
            .items()
            .iter()
            .map(|item| self.requirement(item))
            .collect();
        results
            .into_iter()
            .filter_map(|result| self.errors.accept(result))
            .collect()
    }

    fn requirement(&self, node: &Node) -> Result<Requirement> {
        const FIELDS: [&str; 3] = ["key", "operator", "values"];
        let mut fields: [Option<&Node>; 3] = [None; 3];
        for Entry {
            key,
            key_span,
            value,
        } in node.entries()
        {
            let index = FIELDS
                .iter()
                .position(|field| self.is_word(key, field))
                .ok_or_else(|| {
                    invalid(*key_span, format!("unknown field `{key}` in a requirement"))
                        .help(did_you_mean(key, &FIELDS))
                })?;
            if fields[index].replace(value).is_some() {
                return Err(invalid(*key_span, format!("`{key}` is set twice")).help("remove one"));
            }
        }
        let [Some(key), Some(operator), values] = fields else {
            return Err(
                invalid(node.span, "a requirement needs `key` and `operator`")
                    .help("write it as `{key: env, operator: In, values: [prod]}`"),
            );
        };
        let key = self.scalar("key", key, node.span)?;
        let texts = match values.and_then(Node::non_null) {
            None => Vec::new(),
            Some(list) if list.is_list() => self.values("values", list)?,
            Some(other) => {
                let error = invalid(
                    other.span,
                    format!("`values` takes a list, not {}", other.describe()),
                );
                return Err(error.help("put it in brackets: `values: [...]`"));
            }
        };
        let empty_values = values.filter(|values| values.is_empty()).cloned();
        Ok(Requirement {
            key,
            test: self.test(operator, texts, node.span)?,
            span: node.span,
            empty_values,
        })
    }

    fn test(&self, operator: &Node, values: Vec<Text>, span: Span) -> Result<Test> {
        let written = self.scalar("operator", operator, span)?;
        let known = &OPERATORS[..if self.dialect == Dialect::Hub {
            4
        } else {
            OPERATORS.len()
        }];
        let Some((_, meaning)) = known.iter().find(|(word, _)| self.is_word(&written, word)) else {
            let words: Vec<_> = known.iter().take(6).map(|(word, _)| *word).collect();
            return Err(
                invalid(operator.span, format!("unknown operator `{written}`"))
                    .help(did_you_mean(&written, &words)),
            );
        };
        let needs = |what: &str| {
            invalid(
                span,
                format!("the operator `{written}` takes {what} in `values`"),
            )
        };
        match (meaning, values.len()) {
            (Operator::In, 1..) | (Operator::Equals, 1) => Ok(Test::In(values)),
            (Operator::NotIn, 1..) | (Operator::NotEquals, 1) => Ok(Test::NotIn(values)),
            (Operator::Exists, 0) => Ok(Test::Exists),
            (Operator::DoesNotExist, 0) => Ok(Test::DoesNotExist),
            (Operator::Gt, 1) => bound(&values[0])
                .map(Test::Gt)
                .map_err(|message| invalid(span, message)),
            (Operator::Lt, 1) => bound(&values[0])
                .map(Test::Lt)
                .map_err(|message| invalid(span, message)),
            (Operator::In | Operator::NotIn, _) => Err(needs("at least one value")
                .help("list the values, or use `Exists` or `DoesNotExist`")),
            (Operator::Exists | Operator::DoesNotExist, _) => {
                Err(needs("nothing").help("remove the values, or use `In` or `NotIn`"))
            }
            _ => Err(needs("exactly one value").help("for several values, use `In` or `NotIn`")),
        }
    }
}

/// An error for a key that was meant as one of a LabelSelector's two fields.
fn misspelt_field(entry: &Entry) -> Option<Diagnostic> {
    // A real label such as `matchLevel: high` has a scalar value.
    let meant = closest(&entry.key, [MATCH_LABELS, MATCH_EXPRESSIONS])
        .filter(|meant| !entry.value.is_scalar() || strsim::osa_distance(&entry.key, meant) == 1)?;
    Some(
        invalid(
            entry.key_span,
            format!("unknown field `{}` in a selector", entry.key),
        )
        .help(format!("did you mean `{meant}`?")),
    )
}

fn unquoted_bang(node: &Node) -> Diagnostic {
    invalid(
        node.span,
        "YAML reads an unquoted `!` as the start of a tag, and drops it",
    )
    .help("put the value in quotes")
}
