//! Reading each spelling of a selector. Whatever is not understood is an error, never a wider
//! selector.

use std::mem;

use super::model::{Requirement, Selector, SelectorField, Test, bound};
use super::string::parse_string;
use crate::diagnostic::{Code, Diagnostic, Report, Result, Span, closest, did_you_mean};
use crate::yaml::{self, Entry, Kind, Node, Text};

const MATCH_LABELS: &str = "matchLabels";
const MATCH_EXPRESSIONS: &str = "matchExpressions";

/// Whose rules a selector is read by.
#[derive(Clone, Copy, PartialEq)]
pub enum SelectorDialect {
    /// This program: every spelling, in any letter case.
    Generator,
    /// The hub: exactly a LabelSelector.
    Hub,
}

/// Reads a selector, reporting every mistake in it. Null matches everything.
pub fn read(node: &Node, dialect: SelectorDialect, report: &mut Report) -> Option<Selector> {
    let mut reader = SelectorReader {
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

/// How many of [`OPERATORS`] the hub knows, and how many are worth suggesting.
const HUB_OPERATORS: usize = 4;
pub const USUAL_OPERATORS: usize = 6;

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

/// Every spelling that a generator accepts. The usual ones come first.
pub fn operator_words() -> [&'static str; OPERATORS.len()] {
    OPERATORS.map(|(word, _)| word)
}

struct SelectorReader {
    dialect: SelectorDialect,
    errors: Report,
}

impl SelectorReader {
    fn is_word(&self, written: &str, word: &str) -> bool {
        if self.dialect == SelectorDialect::Hub {
            written == word
        } else {
            written.eq_ignore_ascii_case(word)
        }
    }

    fn selector(&mut self, node: &Node) -> Selector {
        let is_lenient = self.dialect == SelectorDialect::Generator;
        let result = match node.kind() {
            Kind::Null => Ok(Selector::default()),
            Kind::Map | Kind::FixedMap if self.is_structured(node) => Ok(self.structured(node)),
            Kind::Map | Kind::FixedMap => Ok(self.pairs(node)),
            Kind::List if is_lenient => Ok(Selector::of(self.requirements(node))),
            Kind::Plain | Kind::Quoted | Kind::Folded if is_lenient => self.text(node),
            Kind::Tagged => Err(unquoted_bang(node)),
            _ => {
                let message = format!("a selector cannot be {}", node.describe());
                Err(invalid(node.span, message).help("write `key: value` pairs"))
            }
        };
        self.errors.accept(result).unwrap_or_default()
    }

    /// Whether a mapping is a LabelSelector, and not the legacy pairs.
    fn is_structured(&self, node: &Node) -> bool {
        let is_part = |entry: &Entry| {
            self.is_word(&entry.key, MATCH_LABELS) || self.is_word(&entry.key, MATCH_EXPRESSIONS)
        };
        self.dialect == SelectorDialect::Hub
            || node.is_empty()
            || node.entries().iter().any(is_part)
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
            let earlier = if self.is_word(&entry.key, MATCH_LABELS) {
                mem::replace(&mut selector.match_labels, self.match_labels(entry))
            } else if self.is_word(&entry.key, MATCH_EXPRESSIONS) {
                mem::replace(
                    &mut selector.match_expressions,
                    self.match_expressions(entry),
                )
            } else {
                self.errors.push(stray_field(entry));
                continue;
            };
            if !matches!(earlier, SelectorField::Absent) {
                self.errors.push(set_twice(entry));
            }
        }
        // Commenting out the last term leaves a null behind, and a selector of nothing but nulls
        // matches everything.
        if self.dialect == SelectorDialect::Generator
            && node.children().all(Node::is_null)
            && let Some(entry) = node.entries().first()
        {
            let key = &entry.key;
            let message = format!("`{key}` has nothing under it, which would match everything");
            let help = "add a term, remove the selector to inherit one, or write \
                        `matchLabels: {}` to match everything";
            self.errors
                .push(invalid(entry.key_span, message).help(help));
        }
        selector
    }

    fn match_labels(&mut self, part: &Entry) -> SelectorField {
        if !part.value.is_map() {
            return self.null_or_mistake(part, "`key: value` pairs");
        }
        let mut labels = Vec::new();
        for entry in part.value.entries() {
            if let Some(value) = self.errors.accept(self.value(entry)) {
                let test = Test::In(vec![value]);
                labels.push(Requirement::new(&*entry.key, test, entry.key_span));
            }
        }
        SelectorField::Given(labels)
    }

    fn match_expressions(&mut self, part: &Entry) -> SelectorField {
        if !part.value.is_list() {
            return self.null_or_mistake(part, "a list of `{key, operator, values}`");
        }
        SelectorField::Given(self.requirements(&part.value))
    }

    fn null_or_mistake(
        &mut self,
        Entry { key, value, .. }: &Entry,
        expected: &str,
    ) -> SelectorField {
        if value.is_null() {
            return SelectorField::Null;
        }
        let message = format!("`{key}` takes {expected}, not {}", value.describe());
        self.errors.push(invalid(value.span, message));
        SelectorField::Absent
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
            if let Some(test) = self.errors.accept(self.pair(entry)) {
                requirements.push(Requirement::new(&*entry.key, test, entry.key_span));
            }
        }
        requirements.sort_by(|a, b| a.key.cmp(&b.key));
        Selector::of(requirements)
    }

    fn pair(&self, entry: &Entry) -> Result<Test> {
        if let Some(error) = misspelt_field(entry) {
            return Err(error);
        }
        if !entry.value.items().is_empty() {
            return Ok(Test::In(self.values(&entry.key, &entry.value)?));
        }
        let value = self.value(entry)?;
        if value.is_empty() {
            Ok(Test::Exists)
        } else {
            Ok(Test::In(vec![value]))
        }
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
            _ if node.is_string()
                || (node.is_scalar() && self.dialect == SelectorDialect::Generator) =>
            {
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
        let mut requirements = Vec::new();
        for item in list.items() {
            requirements.extend(self.errors.accept(self.requirement(item)));
        }
        requirements
    }

    /// The `key`, `operator` and `values` of a requirement.
    fn requirement_fields<'a>(&self, node: &'a Node) -> Result<[Option<&'a Node>; 3]> {
        const FIELDS: [&str; 3] = ["key", "operator", "values"];
        let mut fields = [None; 3];
        for entry in node.entries() {
            let key = &entry.key;
            let Some(index) = FIELDS.iter().position(|field| self.is_word(key, field)) else {
                let message = format!("unknown field `{key}` in a requirement");
                return Err(invalid(entry.key_span, message).help(did_you_mean(key, &FIELDS)));
            };
            if fields[index].is_some() {
                return Err(set_twice(entry));
            }
            fields[index] = Some(&entry.value);
        }
        Ok(fields)
    }

    fn requirement(&self, node: &Node) -> Result<Requirement> {
        let [Some(key), Some(operator), values] = self.requirement_fields(node)? else {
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
        let known = match self.dialect {
            SelectorDialect::Hub => &OPERATORS[..HUB_OPERATORS],
            SelectorDialect::Generator => &OPERATORS[..],
        };
        let Some((_, meaning)) = known.iter().find(|(word, _)| self.is_word(&written, word)) else {
            let usual = known.iter().take(USUAL_OPERATORS);
            let words: Vec<_> = usual.map(|(word, _)| *word).collect();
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
        let number = |text: &str| bound(text).map_err(|message| invalid(span, message));
        match (meaning, values.len()) {
            (Operator::In, 1..) | (Operator::Equals, 1) => Ok(Test::In(values)),
            (Operator::NotIn, 1..) | (Operator::NotEquals, 1) => Ok(Test::NotIn(values)),
            (Operator::Exists, 0) => Ok(Test::Exists),
            (Operator::DoesNotExist, 0) => Ok(Test::DoesNotExist),
            (Operator::Gt, 1) => Ok(Test::Gt(number(&values[0])?)),
            (Operator::Lt, 1) => Ok(Test::Lt(number(&values[0])?)),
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
    let meant = closest(&entry.key, [MATCH_LABELS, MATCH_EXPRESSIONS])?;
    // A real label such as `matchLevel: high` has a scalar value.
    if entry.value.is_scalar() && strsim::osa_distance(&entry.key, meant) != 1 {
        return None;
    }
    let message = format!("unknown field `{}` in a selector", entry.key);
    Some(invalid(entry.key_span, message).help(format!("did you mean `{meant}`?")))
}

/// An error for a key of a LabelSelector that is neither of its two fields.
fn stray_field(entry: &Entry) -> Diagnostic {
    if let Some(error) = misspelt_field(entry) {
        return error;
    }
    let key = &entry.key;
    let message = format!("`{key}` cannot stand beside `matchLabels` or `matchExpressions`");
    invalid(entry.key_span, message).help("move it under `matchLabels`")
}

fn set_twice(entry: &Entry) -> Diagnostic {
    invalid(entry.key_span, format!("`{}` is set twice", entry.key)).help("remove one")
}

fn unquoted_bang(node: &Node) -> Diagnostic {
    invalid(
        node.span,
        "YAML reads an unquoted `!` as the start of a tag, and drops it",
    )
    .help("put the value in quotes")
}
