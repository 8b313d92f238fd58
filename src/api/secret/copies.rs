//! Secret values that another program has copied out of their Secret.

use aho_corasick::AhoCorasick;
use rustc_hash::FxHashSet;

use super::mark::{mark_all, mark_values};
use super::messages::values_in;
use crate::diagnostic::Span;
use crate::yaml::{self, Entry, Node};

/// A shorter value would be found in much that has nothing to do with it.
const SHORTEST: usize = 4;

/// Finds the copies of secrets in objects that another program has built.
pub struct Copies<'a> {
    /// The secrets, and the parts of them that could be copied.
    secrets: FxHashSet<String>,
    /// Finds those that are long enough within a text. Without it, every text counts as a copy.
    long_secrets: Option<AhoCorasick>,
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
        // A copy that lands in an unquoted field is read as a number, and written in another way.
        let respelt = |text: &String| {
            let number = Node::scalar(yaml::classify(text), text, Span::NONE);
            number.is_number().then(|| number.canonical().into_owned())
        };
        let numbers = Vec::from_iter(secrets.iter().filter_map(respelt));
        secrets.extend(numbers);
        let mut written = FxHashSet::default();
        for input in inputs {
            for_each_value("", &mark_values(input), &mut |key, value| {
                written.insert((key.into(), value.text().into()));
            });
        }
        let long = secrets.iter().filter(|it| it.len() >= SHORTEST);
        Self {
            long_secrets: AhoCorasick::new(long).ok(),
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
        let is_copied_key = |entry: &Entry| {
            let pair = (entry.key.to_string(), String::new());
            self.secrets.contains(&*entry.key) && !self.written.contains(&pair)
        };
        if node.entries().iter().any(is_copied_key) {
            return mark_all(node).into_secret();
        }
        if node.is_map() {
            let mark = |it: &Entry| it.with_value(self.marked(&it.key, &it.value));
            return Node::map(node.entries().iter().map(mark)).at(node.span);
        }
        if node.is_list() {
            return Node::list(node.items().iter().map(|it| self.marked(key, it))).at(node.span);
        }
        let text = node.text();
        let is_copy = || self.holds_copy(text) || self.secrets.contains(&*node.canonical());
        if !self.written.contains(&(key.into(), text.into())) && is_copy() {
            return node.clone().into_secret();
        }
        node.clone()
    }

    fn holds_copy(&self, text: &str) -> bool {
        let mut parts = parts(text, self.delimiters).into_iter();
        parts.any(|part| self.secrets.contains(&part))
            || self
                .long_secrets
                .as_ref()
                .is_none_or(|it| it.is_match(text))
    }
}

/// A text, and the pieces between its delimiters. Whatever replacements cut out of the text, one
/// after another, is made of these pieces.
fn parts(text: &str, delimiters: &[&str]) -> Vec<String> {
    let mut pieces = vec![text];
    for delimiter in delimiters {
        pieces = Vec::from_iter(pieces.iter().flat_map(|piece| piece.split(delimiter)));
    }
    pieces.push(text);
    pieces.retain(|piece| !piece.is_empty());
    Vec::from_iter(pieces.into_iter().map(String::from))
}

/// Visits each unmarked scalar with the key that it, or its list, stands under, and each key alone.
fn for_each_value(key: &str, node: &Node, visit: &mut impl FnMut(&str, &Node)) {
    if node.is_secret() {
        return;
    }
    if node.is_scalar() {
        visit(key, node);
    }
    for entry in node.entries() {
        visit(&entry.key, &Node::default());
        for_each_value(&entry.key, &entry.value, visit);
    }
    for item in node.items() {
        for_each_value(key, item, visit);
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
