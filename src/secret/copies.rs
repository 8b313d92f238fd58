//! Secret values that turn up outside their Secret.

use rustc_hash::FxHashMap;

use super::mark::{mark, mark_all};
use crate::diagnostic::Report;
use crate::yaml::Node;

/// A shorter value would be found in much that has nothing to do with it.
const SHORTEST: usize = 4;

fn values_in(objects: &[Node]) -> Vec<String> {
    let mut values = Vec::new();
    for object in objects {
        mark(object).walk(&mut |node| {
            if node.is_secret() && !node.text().is_empty() {
                values.push(node.text().to_string());
            }
        });
    }
    values
}

/// Marks each value that holds a secret of `origins`, for objects that another program has built.
pub fn mark_copies(objects: &[Node], origins: &[Node]) -> Vec<Node> {
    let mut secrets = values_in(origins);
    secrets.sort_unstable();
    secrets.dedup();
    let mark_copy = |scalar: &Node| {
        let is_copy = secrets.iter().any(|secret| match secret.len() {
            ..SHORTEST => scalar.text() == secret,
            _ => scalar.text().contains(secret),
        });
        is_copy.then(|| scalar.clone().into_secret())
    };
    objects
        .iter()
        .map(|object| object.map_scalars(&mark_copy))
        .collect()
}

/// Marks what an object has where `model` has a secret, as that is likely an earlier secret.
pub fn mark_like(node: &Node, model: &Node) -> Node {
    if !model.any(&Node::is_secret) {
        return node.clone();
    }
    if model.is_secret() || node.describe() != model.describe() {
        return mark_all(node).into_secret();
    }
    if node.is_map() {
        let models: FxHashMap<_, _> = model.entries().iter().map(|it| (&it.key, it)).collect();
        let entries = node
            .entries()
            .iter()
            .map(|entry| match models.get(&entry.key) {
                Some(model) => entry.with_value(mark_like(&entry.value, &model.value)),
                None => entry.clone(),
            });
        return Node::map(entries).at(node.span);
    }
    let mut items = node.items().to_vec();
    for model in model.items().iter().filter(|it| it.any(&Node::is_secret)) {
        let name = &model["name"];
        for item in &mut items {
            if name.is_null() || name.is_secret() || *name == item["name"] {
                *item = mark_like(item, model);
            }
        }
    }
    Node::list(items).at(node.span)
}

/// Takes the secrets of some objects out of the diagnostics about them, which quote bad values.
pub fn conceal(report: &mut Report, objects: &[Node]) {
    if report.is_empty() {
        return;
    }
    let secrets = values_in(objects);
    for diagnostic in report.iter_mut() {
        for text in diagnostic.help.iter_mut().chain([&mut diagnostic.message]) {
            for secret in &secrets {
                for quote in ['`', '"'] {
                    *text = text.replace(&format!("{quote}{secret}{quote}"), "(hidden)");
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::mark_copies;
    use crate::yaml;

    #[test]
    fn a_short_secret_is_found_only_as_a_whole_value() {
        let parse = |text: &str| yaml::parse_embedded(&text.into()).unwrap();
        let origins = parse("{kind: Secret, stringData: {pin: abc, key: hunter}}");
        let marked = mark_copies(&parse("[abc, abcd, a-hunter]"), &origins);
        let marks = Vec::from_iter(marked[0].items().iter().map(|it| it.is_secret()));
        assert_eq!(marks, [true, false, true]);
    }
}
