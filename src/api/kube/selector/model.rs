//! A checked selector, and what it matches.

use std::collections::BTreeSet;
use std::fmt;

use crate::api::kube::names;
use crate::diagnostic::{Code, Diagnostic, Span};
use crate::yaml::{Node, Text};

/// What a requirement asks of a label. Each variant holds just what it needs.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Test {
    /// Never empty.
    In(Vec<Text>),
    /// Never empty.
    NotIn(Vec<Text>),
    Exists,
    DoesNotExist,
    Gt(i64),
    Lt(i64),
}

impl Test {
    /// Whether a label with this value, or none, passes.
    pub fn passes(&self, label: Option<&str>) -> bool {
        let is_among =
            |values: &[Text]| label.is_some_and(|label| values.iter().any(|value| value == label));
        let number = || label.and_then(|label| label.parse::<i64>().ok());
        match self {
            Self::In(values) => is_among(values),
            Self::NotIn(values) => !is_among(values),
            Self::Exists => label.is_some(),
            Self::DoesNotExist => label.is_none(),
            Self::Gt(bound) => number().is_some_and(|number| number > *bound),
            Self::Lt(bound) => number().is_some_and(|number| number < *bound),
        }
    }

    pub fn values(&self) -> &[Text] {
        match self {
            Self::In(values) | Self::NotIn(values) => values,
            _ => &[],
        }
    }
}

/// One condition on one label.
#[derive(Clone, Debug)]
pub struct Requirement {
    pub key: Text,
    pub test: Test,
    pub span: Span,
    /// An empty `values` that was written out, and so is written again.
    pub(super) empty_values: Option<Node>,
}

impl Requirement {
    pub(super) fn new(key: impl Into<Text>, test: Test, span: Span) -> Self {
        Self {
            key: key.into(),
            test,
            span,
            empty_values: None,
        }
    }

    /// Whether this is Gt or Lt, which only CEL can express.
    fn is_comparison(&self) -> bool {
        matches!(self.test, Test::Gt(_) | Test::Lt(_))
    }
}

/// In kubectl's syntax.
impl fmt::Display for Requirement {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = &self.key;
        match (&self.test, self.test.values()) {
            (Test::In(_), [value]) => write!(formatter, "{key}={value}"),
            (Test::NotIn(_), [value]) => write!(formatter, "{key}!={value}"),
            (Test::In(_), values) => write!(formatter, "{key} in ({})", values.join(",")),
            (Test::NotIn(_), values) => write!(formatter, "{key} notin ({})", values.join(",")),
            (Test::Exists, _) => write!(formatter, "{key}"),
            (Test::DoesNotExist, _) => write!(formatter, "!{key}"),
            (Test::Gt(bound), _) => write!(formatter, "{key}>{bound}"),
            (Test::Lt(bound), _) => write!(formatter, "{key}<{bound}"),
        }
    }
}

/// One of a LabelSelector's two fields. The output keeps an absent, a null and an empty one apart.
#[derive(Clone, Debug, Default)]
pub(super) enum SelectorField {
    #[default]
    Absent,
    Null,
    Given(Vec<Requirement>),
}

impl SelectorField {
    fn requirements(&self) -> &[Requirement] {
        match self {
            Self::Given(requirements) => requirements,
            _ => &[],
        }
    }
}

/// Requirements that must all hold. With none, everything matches.
#[derive(Clone, Debug, Default)]
pub struct Selector {
    /// Each requirement here is `In` with one value.
    pub(super) match_labels: SelectorField,
    pub(super) match_expressions: SelectorField,
}

/// In kubectl's syntax.
impl fmt::Display for Selector {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let terms: Vec<String> = self.requirements().map(Requirement::to_string).collect();
        formatter.write_str(&terms.join(","))
    }
}

impl Selector {
    /// `matchExpressions: []`.
    pub fn everything() -> Self {
        Self::of(Vec::new())
    }

    pub(super) fn of(requirements: Vec<Requirement>) -> Self {
        Self {
            match_labels: SelectorField::Absent,
            match_expressions: SelectorField::Given(requirements),
        }
    }

    pub fn requirements(&self) -> impl Iterator<Item = &Requirement> {
        self.match_labels
            .requirements()
            .iter()
            .chain(self.match_expressions.requirements())
    }

    pub fn comparisons(&self) -> impl Iterator<Item = &Requirement> {
        self.requirements().filter(|each| each.is_comparison())
    }

    pub fn matches_everything(&self) -> bool {
        self.requirements().next().is_none()
    }

    /// The first requirement that the labels fail; `None` means that they match.
    pub fn first_failure<'a>(
        &self,
        label: impl Fn(&str) -> Option<&'a str>,
    ) -> Option<&Requirement> {
        self.requirements()
            .find(|requirement| !requirement.test.passes(label(&requirement.key)))
    }

    /// An error for each key or value that no label can have. The hub rejects such a selector as a
    /// whole.
    pub fn invalid_labels(&self) -> impl Iterator<Item = Diagnostic> {
        self.invalid_labels_except(|_| false).into_iter()
    }

    /// [`Self::invalid_labels`], without the keys and values that `is_exempt` accepts.
    pub fn invalid_labels_except(&self, is_exempt: fn(&str) -> bool) -> Vec<Diagnostic> {
        let mut errors = Vec::new();
        for requirement in self.requirements() {
            let key = &requirement.key;
            if !names::is_label_key(key) && !is_exempt(key) {
                errors.push(invalid_label("key", key, requirement.span));
            }
            for value in requirement.test.values() {
                if !names::is_label_value(value) && !is_exempt(value) {
                    errors.push(invalid_label("value", value, requirement.span));
                }
            }
        }
        errors
    }

    /// Whether it matches all that another does, as each requirement follows from one of that.
    pub fn includes(&self, other: &Selector) -> bool {
        let follows = |own: &Test, theirs: &Test| match (own, theirs) {
            (_, Test::In(values)) => values.iter().all(|it| own.passes(Some(it))),
            (_, Test::DoesNotExist) => own.passes(None),
            (Test::NotIn(own), Test::NotIn(theirs)) => own.iter().all(|it| theirs.contains(it)),
            (Test::Exists, Test::Exists | Test::Gt(_) | Test::Lt(_)) => true,
            (Test::Gt(own), Test::Gt(theirs)) => own <= theirs,
            (Test::Lt(own), Test::Lt(theirs)) => own >= theirs,
            _ => false,
        };
        self.requirements().all(|own| {
            other
                .requirements()
                .any(|it| it.key == own.key && follows(&own.test, &it.test))
        })
    }

    /// The requirements in one spelling and order, for comparing selectors.
    pub fn normal_form(&self) -> Vec<String> {
        let mut terms = BTreeSet::new();
        for mut requirement in self.requirements().cloned() {
            if let Test::In(values) | Test::NotIn(values) = &mut requirement.test {
                values.sort();
                values.dedup();
            }
            terms.insert((requirement.key.clone(), requirement.to_string()));
        }
        terms.into_iter().map(|(_, term)| term).collect()
    }
}

/// The operand of Gt or Lt, which Kubernetes limits to digits.
pub(super) fn bound(text: &str) -> Result<i64, String> {
    match text.parse() {
        Ok(number) if text.bytes().all(|byte| byte.is_ascii_digit()) => Ok(number),
        _ => Err(format!(
            "`{text}` is not a whole number from 0 to {}",
            i64::MAX
        )),
    }
}

fn invalid_label(part: &str, text: &str, span: Span) -> Diagnostic {
    let error = Code::InvalidLabel.at(span, format!("`{text}` is not a valid label {part}"));
    if text.contains(',') {
        error.help(format!("for any of several values, write a list: [{text}]"))
    } else {
        error.help(names::LABEL_RULE)
    }
}
