//! Secret values that turn up outside their Secret.

use rustc_hash::{FxHashMap, FxHashSet};

use super::embedded::values_in_text;
use super::mark::{has_value_in_key, mark_all, mark_values};
use crate::diagnostic::Report;
use crate::yaml::{self, Entry, Node};

/// A shorter value would be found in much that has nothing to do with it.
const SHORTEST: usize = 4;

fn values_in(objects: &[Node]) -> Vec<String> {
    let mut values = Vec::new();
    for object in objects {
        mark_values(object).walk(&mut |node| {
            let text = node.text();
            if node.is_secret() || has_value_in_key(node) {
                values.push(text.to_string());
                values.extend(node.entries().iter().map(|entry| entry.key.to_string()));
            } else {
                let ranges = values_in_text(text).into_iter();
                values.extend(ranges.map(|it| text[it].trim_matches(['"', '\'']).to_string()));
            }
        });
    }
    values.retain(|value| !value.is_empty());
    values
}

/// Finds the copies of secrets in objects that another program has built.
pub struct Copies<'a> {
    /// The secrets, and the parts of them that could be copied.
    secrets: FxHashSet<String>,
    delimiters: &'a [&'a str],
    /// Each key with its value that the inputs have outside a Secret, and that so is no copy.
    written: FxHashSet<(String, String)>,
}

impl<'a> Copies<'a> {
    /// `delimiters` are those at which the program may have split a value.
    pub fn of(objects: &[Node], inputs: &[Node], delimiters: &'a [&'a str]) -> Self {
        let mut whole = values_in(objects);
        whole.extend(values_in(inputs));
        let mut secrets = FxHashSet::default();
        for value in FxHashSet::from_iter(whole) {
            // A path may lead into JSON or YAML that a value holds.
            for document in yaml::parse_embedded(&Node::from(&*value)).unwrap_or_default() {
                document.walk(&mut |node| secrets.extend(parts(node.text(), delimiters)));
            }
            secrets.extend(parts(&value, delimiters));
        }
        let mut written = FxHashSet::default();
        for input in inputs {
            for_each_value("", &mark_values(input), &mut |key, value| {
                written.insert((key.into(), value.text().into()));
            });
        }
        Self {
            secrets,
            delimiters,
            written,
        }
    }

    pub fn mark(&self, object: &Node) -> Node {
        self.marked("", object)
    }

    fn marked(&self, key: &str, node: &Node) -> Node {
        if node.is_secret() {
            return node.clone();
        }
        if node.is_map() {
            let mark = |it: &Entry| it.with_value(self.marked(&it.key, &it.value));
            return Node::map(node.entries().iter().map(mark)).at(node.span);
        }
        if node.is_list() {
            return Node::list(node.items().iter().map(|it| self.marked(key, it))).at(node.span);
        }
        let text = node.text();
        if !self.written.contains(&(key.into(), text.into())) && self.holds_copy(text) {
            return node.clone().into_secret();
        }
        node.clone()
    }

    fn holds_copy(&self, text: &str) -> bool {
        let mut long = self.secrets.iter().filter(|it| it.len() >= SHORTEST);
        let mut parts = parts(text, self.delimiters).into_iter();
        parts.any(|part| self.secrets.contains(&part)) || long.any(|it| text.contains(it))
    }
}

/// A text, and the pieces that splitting it at one delimiter after another gives.
fn parts(text: &str, delimiters: &[&str]) -> FxHashSet<String> {
    let mut parts = FxHashSet::default();
    let mut pending = vec![text];
    while let Some(part) = pending.pop() {
        if !part.is_empty() && parts.insert(part.to_string()) {
            pending.extend(delimiters.iter().flat_map(|it| part.split(it)));
        }
    }
    parts
}

/// Visits each unmarked scalar with the key that it, or its list, stands under.
fn for_each_value(key: &str, node: &Node, visit: &mut impl FnMut(&str, &Node)) {
    if node.is_secret() {
        return;
    }
    if node.is_scalar() {
        visit(key, node);
    }
    for entry in node.entries() {
        for_each_value(&entry.key, &entry.value, visit);
    }
    for item in node.items() {
        for_each_value(key, item, visit);
    }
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
    use super::Copies;
    use crate::yaml;

    #[test]
    fn copies_are_found_whole_and_in_parts() {
        let parse = |text: &str| yaml::parse_embedded(&text.into()).unwrap();
        let inputs = parse(
            "{kind: Secret, stringData: {pin: abc, login: 'admin:xy', json: '{\"k\": inner}'}}\n\
             ---\n{role: cluster-admin}",
        );
        let copies = Copies::of(&[], &inputs, &[":"]);
        let cases = [
            ("a: abc", true),
            ("a: abcd", false),
            ("a: the-admin", true),
            ("a: xy", true),
            ("a: 'host:xy'", true),
            ("a: xyz", false),
            ("a: inner", true),
            ("role: cluster-admin", false),
        ];
        for (text, is_copy) in cases {
            let marked = copies.mark(&parse(text)[0]);
            assert_eq!(marked.entries()[0].value.is_secret(), is_copy, "{text}");
        }
    }
}
