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
mod made_secrets;
mod numbers;
mod patterns;
mod strings;
#[cfg(test)]
mod tests;
mod undetermined;
mod versions;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

pub use access::{HUB_FIELD_HELP, field, is_field_of_hub};
pub use numbers::is_true;
pub use undetermined::depends_on_chance;

use super::call::{Function, Row};
use super::dialect::Dialect;
use super::value::Type;

const FAMILIES: [&[Row]; 14] = [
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
    undetermined::OF_CHANCE,
    undetermined::TABLE,
    versions::TABLE,
];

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

pub fn is_function(name: &str) -> bool {
    !name.contains('.') && FUNCTIONS.contains_key(name)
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

/// What a function takes and gives, as its row has it.
pub fn signature(name: &str) -> Option<&'static str> {
    let mut rows = FAMILIES.into_iter().flatten();
    Some(
        rows.find(|row| row.0.split_whitespace().any(|it| it == name))?
            .1,
    )
}

/// The functions' names, in the order of the tables.
pub fn names() -> impl Iterator<Item = &'static str> {
    let rows = FAMILIES.into_iter().flatten();
    rows.flat_map(|row| row.0.split_whitespace())
        .filter(|name| !name.contains('.'))
}
