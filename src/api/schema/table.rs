//! The kinds of Kubernetes, OpenShift and OLM, from `table.txt`. Only what is asked for is read.
//!
//! The file has a header, a line `KIND API-VERSION N` for each kind, and a line `N FIELD...` for each
//! mapping. A field is `NAME:TYPE`, with `!` after a required name, and `*` for any other name. A type
//! is the number of a mapping, `[]TYPE`, `{}TYPE` with free keys, `=WORD|WORD`, or a scalar's name.

use std::sync::{LazyLock, OnceLock};

use super::model::{Schema, build};
use crate::yaml::Node;

struct Table {
    /// In order.
    kinds: Vec<(&'static str, &'static str, usize)>,
    mappings: Vec<(&'static str, OnceLock<Node>)>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut parts = include_str!("table.txt").split("\n\n").skip(1);
    let mut lines = || parts.next().expect("the table has three parts").lines();
    let kinds = lines().filter_map(|line| {
        let mut words = line.split(' ');
        Some((words.next()?, words.next()?, words.next()?.parse().ok()?))
    });
    Table {
        kinds: kinds.collect(),
        mappings: lines().map(|line| (line, OnceLock::new())).collect(),
    }
});

pub fn schema(api_version: &str, kind: &str) -> Option<Schema<'static>> {
    let kinds = &TABLE.kinds;
    let found = kinds.binary_search_by_key(&(kind, api_version), |it| (it.0, it.1));
    Some(Schema(mapping(kinds[found.ok()?].2)))
}

/// That of every object's `metadata`.
pub fn metadata() -> Schema<'static> {
    schema("meta.k8s.io/v1", "ObjectMeta").expect("the table has it")
}

/// Each kind with each of its API versions.
pub fn kinds() -> impl Iterator<Item = (&'static str, &'static str)> {
    TABLE.kinds.iter().map(|it| (it.0, it.1))
}

fn mapping(number: usize) -> &'static Node {
    let (line, schema) = &TABLE.mappings[number];
    schema.get_or_init(|| {
        let written = line.split(' ').filter_map(|it| it.split_once(':'));
        let fields = written
            .filter(|it| it.0 != "*")
            .map(|(name, of_type)| build::Field {
                name: name.trim_end_matches('!'),
                is_required: name.ends_with('!'),
                schema: read_type(of_type),
            });
        match line.ends_with(" *:any") {
            true => build::open(build::fields(fields)),
            false => build::fields(fields),
        }
    })
}

fn read_type(text: &str) -> Node {
    if let Ok(number) = text.parse() {
        return mapping(number).clone();
    } else if let Some(items) = text.strip_prefix("[]") {
        return build::list(read_type(items));
    } else if let Some(values) = text.strip_prefix("{}") {
        return build::map_of(read_type(values));
    } else if let Some(words) = text.strip_prefix('=') {
        return build::word(words.split('|'));
    }
    match text {
        "text" => build::of_type("string"),
        "bool" => build::of_type("boolean"),
        "int" => build::of_type("integer"),
        "base64" => build::formatted("byte"),
        "any" => Node::map([]),
        "number" | "int-or-text" | "quantity" => build::of_type(text),
        _ => unreachable!("the table has no type `{text}`"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_is_found_and_can_be_read() {
        assert!(kinds().count() > 200);
        for (kind, api_version) in kinds() {
            assert!(
                !schema(api_version, kind).unwrap().fields().is_empty(),
                "{kind}"
            );
        }
    }
}
