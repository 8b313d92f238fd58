//! The functions of Go, sprig and OCM, in a table for each family.

mod access;
mod comparison;
mod dates;
mod dicts;
mod encoding;
mod encryption;
mod general;
mod lists;
mod lookups;
mod numbers;
mod patterns;
mod strings;
mod undetermined;
mod versions;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

pub use access::field;
pub use numbers::is_true;

use super::call::Call;
use super::fault::Evaluated;
use super::syntax::Dialect;
use super::value::Type;

type Run = fn(&mut Call) -> Evaluated;

/// A function's names, its signature and its work.
///
/// A signature is the parameters, `->` and the result. `...` marks one that is repeated or left
/// out. Three words stand for a parameter of any type: `any` is read as a whole, `top` only on its
/// surface, and `item` is merely carried along, so that it may be secret or unknown by itself.
///
/// A method is named `type.Method`, and has its receiver first.
type Row = (&'static str, &'static str, Run);

const FAMILIES: [&[Row]; 13] = [
    access::TABLE,
    comparison::TABLE,
    dates::TABLE,
    dicts::TABLE,
    encoding::TABLE,
    general::TABLE,
    lists::TABLE,
    lookups::TABLE,
    numbers::TABLE,
    patterns::TABLE,
    strings::TABLE,
    undetermined::TABLE,
    versions::TABLE,
];

pub struct Function {
    pub name: &'static str,
    pub parameters: Vec<Parameter>,
    pub is_variadic: bool,
    pub result: Type,
    pub run: Run,
}

#[derive(Clone, Copy)]
pub struct Parameter {
    pub of_type: Type,
    pub reading: Reading,
}

/// How much of an argument the result depends on.
#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    Carried,
    Top,
    Whole,
}

impl Parameter {
    fn named(word: &str) -> Self {
        let (of_type, reading) = match word.trim_end_matches("...") {
            "any" => (Type::Any, Reading::Whole),
            "top" => (Type::Any, Reading::Top),
            "item" => (Type::Any, Reading::Carried),
            "bool" => (Type::Bool, Reading::Top),
            "int" => (Type::Int, Reading::Top),
            "int64" => (Type::Int64, Reading::Top),
            "uint64" => (Type::Uint64, Reading::Top),
            "float" => (Type::Float, Reading::Top),
            "string" => (Type::String, Reading::Top),
            "list" => (Type::List, Reading::Top),
            "strings" => (Type::Strings, Reading::Top),
            "ints" => (Type::Ints, Reading::Top),
            "map" => (Type::Map, Reading::Top),
            "stringmap" => (Type::StringMap, Reading::Top),
            "time" => (Type::Time, Reading::Top),
            "duration" => (Type::Duration, Reading::Top),
            "month" => (Type::Month, Reading::Top),
            "version" => (Type::Version, Reading::Top),
            other => unreachable!("a table names the type `{other}`"),
        };
        Self { of_type, reading }
    }
}

impl Function {
    fn new(name: &'static str, signature: &str, run: Run) -> Self {
        let (parameters, result) = signature
            .split_once("->")
            .expect("a signature has a result");
        Self {
            name,
            parameters: parameters
                .split_whitespace()
                .map(Parameter::named)
                .collect(),
            is_variadic: parameters.contains("..."),
            result: Parameter::named(result.trim()).of_type,
            run,
        }
    }

    pub fn parameter(&self, index: usize) -> Parameter {
        self.parameters[index.min(self.parameters.len() - 1)]
    }

    /// Whether calling it shows that the template allows for an empty argument.
    pub fn is_test(&self) -> bool {
        (self.result == Type::Bool && self.name != "toBool") || self.name == "len"
    }

    /// Whether some types of argument make it fail.
    pub fn may_refuse(&self) -> bool {
        self.parameters
            .iter()
            .any(|parameter| parameter.reading == Reading::Top)
    }
}

static FUNCTIONS: LazyLock<FxHashMap<&str, Function>> = LazyLock::new(|| {
    let mut functions = FxHashMap::default();
    for &(names, signature, run) in FAMILIES.into_iter().flatten() {
        for name in names.split_whitespace() {
            let earlier = functions.insert(name, Function::new(name, signature, run));
            debug_assert!(earlier.is_none(), "`{name}` is in two rows");
        }
    }
    functions
});

pub fn find(name: &str, dialect: Dialect) -> Option<&'static Function> {
    if name == "skipObject" && dialect != Dialect::ObjectTemplate {
        return None;
    }
    FUNCTIONS.get(name)
}

pub fn method(receiver: Type, name: &str) -> Option<&'static Function> {
    let prefix = match receiver {
        Type::Time => "time",
        Type::Duration => "duration",
        Type::Month => "month",
        Type::Version => "version",
        _ => return None,
    };
    FUNCTIONS.get(format!("{prefix}.{name}").as_str())
}

/// The functions' names, in the order of the tables.
pub fn names() -> impl Iterator<Item = &'static str> {
    let rows = FAMILIES.into_iter().flatten();
    rows.flat_map(|row| row.0.split_whitespace())
        .filter(|name| !name.contains('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_function_of_the_controllers_has_one_valid_row() {
        let known = names().filter(|name| find(name, Dialect::ObjectTemplate).is_some());
        assert_eq!(known.count(), 256);
    }
}
