//! The calls that are known to compile on the hub, and to give the same result here.

use super::types::CelType;

/// Names, and the forms that they all have. A method's name starts with a dot, and its target is
/// the first parameter. `A` and `B` are any type, the same throughout a form. `[A]` is a list,
/// `{A:B}` a map and `?A` an optional.
const TABLE: &[(&str, &str)] = &[
    ("_&&_ _||_", "bool bool > bool"),
    ("!_ @not_strictly_false", "bool > bool"),
    ("_?_:_", "bool A A > A"),
    ("_==_ _!=_", "A A > bool"),
    (
        "_<_ _<=_ _>_ _>=_",
        "int int > bool, uint uint > bool, double double > bool, string string > bool, \
         bool bool > bool, bytes bytes > bool",
    ),
    ("_+_ _-_ _*_ _/_ _%_", "int int > int, uint uint > uint"),
    ("_+_ _-_ _*_ _/_", "double double > double"),
    (
        "_+_",
        "string string > string, bytes bytes > bytes, [A] [A] > [A]",
    ),
    ("-_", "int > int, double > double"),
    ("@in", "A [A] > bool, A {A:B} > bool"),
    ("_[_]", "[A] int > A, {A:B} A > B"),
    (
        "_[?_]",
        "[A] int > ?A, {A:B} A > ?B, ?[A] int > ?A, ?{A:B} A > ?B",
    ),
    ("_?._", "{A:B} string > ?B, ?{A:B} string > ?B"),
    (
        "size .size",
        "string > int, bytes > int, [A] > int, {A:B} > int",
    ),
    ("int", "int > int, uint > int, double > int, string > int"),
    (
        "uint",
        "int > uint, uint > uint, double > uint, string > uint",
    ),
    (
        "double",
        "int > double, uint > double, double > double, string > double",
    ),
    (
        "string",
        "int > string, uint > string, string > string, bool > string, ip > string, cidr > string",
    ),
    ("dyn", "A > dyn"),
    (
        "matches .matches .startsWith .endsWith .contains",
        "string string > bool",
    ),
    (".lowerAscii .upperAscii .trim", "string > string"),
    (".charAt .substring", "string int > string"),
    (".substring", "string int int > string"),
    (".indexOf .lastIndexOf", "string string > int"),
    (".replace", "string string string > string"),
    (".split", "string string > [string]"),
    (".join", "[string] > string, [string] string > string"),
    (".hasValue", "?A > bool"),
    (".value", "?A > A"),
    (".orValue", "?A A > A"),
    ("isIP isCIDR", "string > bool"),
    ("ip", "string > ip"),
    ("cidr", "string > cidr"),
    (".family", "ip > int"),
    (".containsIP", "cidr string > bool, cidr ip > bool"),
    (".containsCIDR", "cidr string > bool, cidr cidr > bool"),
];

/// For these functions and for the operators, the table has all the hub's forms for the types that
/// it knows.
const COMPLETE: &str = "size .size matches .matches .startsWith .endsWith .contains";

/// Why a call has no result type.
pub(super) enum CallMismatch {
    /// The hub has no such form.
    Refused,
    /// The table lacks the form, but the hub may have it.
    Unlisted,
}

pub(super) fn is_operator(function: &str) -> bool {
    !function
        .trim_start_matches('.')
        .starts_with(char::is_alphabetic)
}

pub(super) fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

/// The type of a call's result. It is `dyn` if the arguments fit forms with different results.
pub(super) fn result_type(function: &str, arguments: &[CelType]) -> Result<CelType, CallMismatch> {
    let rows = TABLE.iter().filter(|(names, _)| is_among(function, names));
    let forms = rows.flat_map(|(_, forms)| forms.split(", "));
    let results = Vec::from_iter(forms.filter_map(|form| apply(form, arguments)));
    match results.first() {
        Some(only) if results.len() == 1 => Ok(only.clone()),
        Some(first @ CelType::Simple(_)) if results.iter().all(|result| result == first) => {
            Ok(first.clone())
        }
        Some(_) => Ok(CelType::Dyn),
        None if is_operator(function) || is_among(function, COMPLETE) => Err(CallMismatch::Refused),
        None => Err(CallMismatch::Unlisted),
    }
}

fn apply(form: &'static str, arguments: &[CelType]) -> Option<CelType> {
    let (parameters, result) = form.split_once(" > ")?;
    let mut variables = Variables::default();
    if parameters.split(' ').count() != arguments.len() {
        return None;
    }
    for (parameter, argument) in parameters.split(' ').zip(arguments) {
        variables.fit(parameter, argument)?;
    }
    Some(variables.fill(result))
}

/// What `A` and `B` stand for in one call.
#[derive(Default)]
struct Variables([Option<CelType>; 2]);

impl Variables {
    fn fit(&mut self, pattern: &'static str, argument: &CelType) -> Option<()> {
        match (TypePattern::of(pattern), argument) {
            (TypePattern::Variable(index), _) => {
                self.0[index] = Some(match &self.0[index] {
                    Some(earlier) => earlier.common(argument)?,
                    None => argument.clone(),
                });
                Some(())
            }
            (_, CelType::Dyn | CelType::Open) => Some(()),
            (TypePattern::Simple(name), CelType::Simple(given)) if name == *given => Some(()),
            (TypePattern::List(inner), CelType::List(given))
            | (TypePattern::Optional(inner), CelType::Optional(given)) => self.fit(inner, given),
            (TypePattern::Map(key, value), CelType::Map(given_key, given_value)) => {
                self.fit(key, given_key)?;
                self.fit(value, given_value)
            }
            _ => None,
        }
    }

    fn fill(&self, pattern: &'static str) -> CelType {
        match TypePattern::of(pattern) {
            TypePattern::Variable(index) => self.0[index].clone().unwrap_or(CelType::Open),
            TypePattern::Simple("dyn") => CelType::Dyn,
            TypePattern::Simple(name) => CelType::Simple(name),
            TypePattern::List(item) => CelType::list(self.fill(item)),
            TypePattern::Map(key, value) => CelType::map(self.fill(key), self.fill(value)),
            TypePattern::Optional(inner) => CelType::Optional(self.fill(inner).into()),
        }
    }
}

/// The outermost part of a type as the table writes it.
enum TypePattern {
    Variable(usize),
    Simple(&'static str),
    List(&'static str),
    Map(&'static str, &'static str),
    Optional(&'static str),
}

impl TypePattern {
    fn of(pattern: &'static str) -> Self {
        if let Some(index) = ["A", "B"].iter().position(|name| *name == pattern) {
            Self::Variable(index)
        } else if let Some(inner) = pattern.strip_prefix('?') {
            Self::Optional(inner)
        } else if let Some(item) = pattern.strip_prefix('[') {
            Self::List(item.trim_end_matches(']'))
        } else if let Some((key, value)) = pattern.trim_matches(['{', '}']).split_once(':') {
            Self::Map(key, value)
        } else {
            Self::Simple(pattern)
        }
    }
}
