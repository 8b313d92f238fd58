//! What a function takes in one position.

use super::value::Type;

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
    pub fn named(word: &str) -> Self {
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
