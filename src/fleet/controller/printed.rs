//! Values as Go prints them. The controller compares these texts, so `3` passes for `"3"`.

use std::borrow::Cow;

use crate::yaml::{Kind, Node};

pub(super) fn printed(value: &Node) -> Cow<'_, str> {
    print(value, false)
}

/// The items in the order of `sortAndSprint` (config-policy-controller v0.19.0), in which the
/// controller pairs them.
pub(super) fn sorted(list: &Node) -> Vec<&Node> {
    let mut items: Vec<&Node> = list.items().iter().collect();
    items.sort_by_cached_key(|item| print(item, true));
    items
}

/// Whether this is `""`, `0` or `false`.
pub(super) fn is_zero(value: &Node) -> bool {
    match value.kind() {
        Kind::Bool => printed(value) == "false",
        Kind::Int | Kind::Float => printed(value) == "0",
        _ => value.is_string() && value.text().is_empty(),
    }
}

fn print(value: &Node, sorts_lists: bool) -> Cow<'_, str> {
    match value.kind() {
        Kind::Null => "<nil>".into(),
        Kind::List => {
            let items = value.items().iter();
            let mut items: Vec<_> = items.map(|item| print(item, sorts_lists)).collect();
            if sorts_lists {
                items.sort_unstable();
            }
            format!("[{}]", items.join(" ")).into()
        }
        Kind::Map | Kind::FixedMap => {
            let mut entries: Vec<_> = value.entries().iter().collect();
            entries.sort_unstable_by_key(|entry| &entry.key);
            let mut pairs = Vec::with_capacity(entries.len());
            for entry in entries {
                pairs.push(format!(
                    "{}:{}",
                    entry.key,
                    print(&entry.value, sorts_lists)
                ));
            }
            format!("map[{}]", pairs.join(" ")).into()
        }
        // JSON has turned a whole number into an integer before the controller sees it.
        Kind::Float => match value.canonical().parse::<f64>() {
            Ok(number) if number.fract() == 0.0 && number.abs() < i64::MAX as f64 => {
                (number as i64).to_string().into()
            }
            _ => value.canonical(),
        },
        _ => value.canonical(),
    }
}
