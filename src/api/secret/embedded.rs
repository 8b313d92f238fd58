//! The values of the Secrets that a text spells out, as `object-templates-raw` may.
//!
//! Around a Secret, only what is known to be no value is shown. What cannot be read is hidden.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::mark::{has_value_in_key, holds_secret, mark, mentions};
use super::masked::MaskedText;
use crate::api::actions::Action;
use crate::diagnostic::overlaps;
use crate::yaml::Node;

/// The characters that stand between the keys and values of YAML.
const PUNCTUATION: &str = "-:,[]{}|>+?'\"";

/// The bytes of a text that may be values of its Secrets, in order and apart.
pub(super) fn values_in_text(text: &str) -> Vec<Range<usize>> {
    let may_name_kind = || {
        ["stringData", "\"Secret\"", "}}Secret"]
            .iter()
            .any(|it| text.contains(it))
    };
    let may_hold_secret = holds_secret(text) || (has_templated_kind(text) && may_name_kind());
    if !may_hold_secret {
        return Vec::new();
    }
    let Some(masked) = MaskedText::of(text) else {
        return Vec::from_iter(Some(0..text.len()));
    };
    let mut search = ValueSearch::new(text, &masked);
    let (parts, comments) = (masked.parts(), masked.comments());
    let mut with_secrets = Vec::new();
    for part in &parts {
        if search.add_part(part, &comments) {
            with_secrets.push(part.clone());
        }
    }
    search.add_surroundings(&with_secrets, &parts, &comments);
    search.finish()
}

/// The same for a text that is itself a value of a Secret. All of it is hidden, unless it only has
/// actions, which say where the value comes from.
pub(super) fn values_in_value(text: &str) -> Vec<Range<usize>> {
    let Some(masked) = MaskedText::of(text) else {
        return Vec::from_iter(Some(0..text.len()));
    };
    let mut search = ValueSearch::new(text, &masked);
    search.add_value(&(0..text.len()));
    search.finish()
}

/// Whether an action gives the kind of some object, which then may be a Secret.
fn has_templated_kind(text: &str) -> bool {
    let mut values = text.split("kind:").skip(1);
    values.any(|value| value.trim_start_matches([' ', '"', '\'']).starts_with("{{"))
}

/// The names that follow a sign at the start of a word, as those of anchors and aliases do.
fn names_after(sign: char, text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || "[]{},".contains(c));
    words.filter_map(move |word| word.strip_prefix(sign).filter(|name| !name.is_empty()))
}

struct ValueSearch<'a> {
    text: &'a str,
    masked: &'a MaskedText<'a>,
    values: Vec<Range<usize>>,
    /// The variables that go into a value.
    variables: Vec<&'a str>,
    /// The starts of the actions whose literals are among the values.
    followed: FxHashSet<usize>,
    /// Whether a value calls a template that the text defines.
    calls_template: bool,
}

impl<'a> ValueSearch<'a> {
    fn new(text: &'a str, masked: &'a MaskedText<'a>) -> Self {
        Self {
            text,
            masked,
            values: Vec::new(),
            variables: Vec::new(),
            followed: FxHashSet::default(),
            calls_template: false,
        }
    }

    /// Adds the values in a part, and says whether it may be a Secret.
    fn add_part(&mut self, part: &Range<usize>, comments: &[Range<usize>]) -> bool {
        let text = &self.text[part.clone()];
        let (mut places, mut commented) = (Vec::new(), Vec::new());
        for offset in mentions(text) {
            let place = part.start + offset..part.start + offset + 1;
            let comment = comments.partition_point(|it| it.end <= place.start);
            match (self.masked.actions_in(&place), comments.get(comment)) {
                // A Secret that is commented out still has its values.
                (_, Some(lines)) if lines.start <= place.start => commented.push(comment),
                // An action may compare a kind, or make a Secret with `dict` and fill it later.
                ([action], _) if matches!(action.first_word, "if" | "else") => {}
                ([action], _) => self.add_action(action),
                _ => places.push(place),
            }
        }
        commented.dedup();
        for comment in commented {
            self.add_after("# ", &comments[comment]);
        }
        if places.is_empty() && !has_templated_kind(text) {
            return false;
        }
        let mut found = Places::default();
        let tree = self.masked.read(part);
        if let Some(tree) = &tree {
            found.add(&mark(&self.with_kinds_as_secrets(tree, part)), part.start);
            found.sort();
        }
        let is_understood =
            |place: &Range<usize>| overlaps(&found.kinds, place) || overlaps(&found.values, place);
        // What is left is in a comment at the end of a line, or in the first of two `kind`s.
        places.retain(|place| !is_understood(place));
        let is_in_comment = |place: &Range<usize>| {
            let before = &self.text[self
                .text
                .floor_char_boundary(place.start.saturating_sub(200))
                ..place.start];
            before
                .rsplit('\n')
                .next()
                .is_some_and(|line| line.contains(" #"))
        };
        if tree.is_none() || !places.iter().all(is_in_comment) {
            self.add_after("- ", part);
            return true;
        }
        for value in &found.values {
            self.add_value(value);
        }
        let mut at = part.start;
        for range in found.all.iter().chain([&(part.end..part.end)]) {
            self.add_unknown(&(at..range.start.max(at)));
            at = at.max(range.end);
        }
        true
    }

    /// The tree with `Secret` for each kind that an action gives.
    fn with_kinds_as_secrets(&self, node: &Node, part: &Range<usize>) -> Node {
        let changed = node.map_children(|child| Some(self.with_kinds_as_secrets(child, part)));
        let node = changed.unwrap_or_else(|| node.clone());
        let kind = node["kind"].span.range();
        if node["kind"].is_scalar()
            && self
                .masked
                .has_action(&(part.start + kind.start..part.start + kind.end))
        {
            return node.with("kind", Node::from("Secret").at(node["kind"].span));
        }
        node
    }

    /// Adds what belongs to the parts that may be Secrets although it lies in others: the comment
    /// above, an anchor that they repeat, and the lines that they share with another branch.
    fn add_surroundings(
        &mut self,
        with_secrets: &[Range<usize>],
        parts: &[Range<usize>],
        comments: &[Range<usize>],
    ) {
        for comment in comments {
            if with_secrets
                .binary_search_by_key(&comment.end, |it| it.start)
                .is_ok()
            {
                self.add_after("# ", comment);
            }
        }
        let texts = with_secrets.iter().map(|part| &self.text[part.clone()]);
        let aliases = FxHashSet::from_iter(texts.flat_map(|text| names_after('*', text)));
        for part in parts {
            if names_after('&', &self.text[part.clone()]).any(|name| aliases.contains(name)) {
                self.add_after("- ", part);
            }
        }
        let mut shared_from = FxHashMap::default();
        for (action, end) in self.masked.actions.iter().zip(self.masked.ends()) {
            if action.first_word == "else"
                && overlaps(with_secrets, &action.range)
                && let Some(end) = end.map(|end| self.masked.actions[end].range.end)
                && !overlaps(with_secrets, &(end - 1..end))
            {
                let part = parts.partition_point(|part| part.end < end);
                shared_from.entry(part).or_insert(end);
            }
        }
        for (part, start) in shared_from {
            self.add_unknown(&(start..parts[part].end));
        }
    }

    fn add_value(&mut self, range: &Range<usize>) {
        let actions = self.masked.actions_in(range);
        let is_quote = |c: char| c.is_whitespace() || "'\"".contains(c);
        let has_only_actions = !actions.is_empty()
            && between(range, actions).all(|rest| self.text[rest].chars().all(is_quote));
        if !has_only_actions {
            return self.add_all(range);
        }
        for action in actions {
            self.add_action(action);
        }
    }

    /// What lies between the keys and values: comments, the first value of a repeated key, and
    /// actions on lines of their own.
    fn add_unknown(&mut self, range: &Range<usize>) {
        let actions = self.masked.actions_in(range);
        for rest in between(range, actions) {
            let is_syntax = |c: char| c.is_whitespace() || PUNCTUATION.contains(c);
            let text = &self.text[rest.clone()];
            if let Some(first) = text.find(|c| !is_syntax(c)) {
                let last = text.trim_end_matches(is_syntax).len();
                let end = text[last..].find('\n').map_or(text.len(), |at| last + at);
                self.add_after("# ", &(rest.start + first..rest.start + end));
            }
        }
        for action in actions.iter().filter(|it| it.prints() || it.is_comment) {
            self.add_action(action);
        }
    }

    /// Adds a range but for the sign that it may start with, so that a comment stays a comment and
    /// an item an item.
    fn add_after(&mut self, sign: &str, range: &Range<usize>) {
        let text = self.text[range.clone()].trim_start();
        let rest = text.strip_prefix(sign).or(text.strip_prefix('#'));
        self.add_all(&(range.end - rest.unwrap_or(text).len()..range.end));
    }

    fn add_all(&mut self, range: &Range<usize>) {
        let text = &self.text[range.clone()];
        let start = range.end - text.trim_start().len();
        let end = range.start + text.trim_end().len();
        if start < end {
            self.values.push(start..end);
        }
        for action in self.masked.actions_in(range) {
            self.add_action(action);
        }
    }

    fn add_action(&mut self, action: &Action<'a>) {
        if self.followed.insert(action.range.start) {
            self.values.extend(action.values());
            self.variables
                .extend(action.variables.iter().chain(&action.assigned));
            self.calls_template |= matches!(action.first_word, "template" | "block");
        }
    }

    /// The text of each template that the text defines.
    fn add_definitions(&mut self) {
        let (actions, mut done) = (&self.masked.actions, 0);
        for (action, end) in actions.iter().zip(self.masked.ends()) {
            if matches!(action.first_word, "define" | "block") && action.range.start >= done {
                done = end.map_or(self.text.len(), |end| actions[end].range.start);
                self.add_all(&(action.range.end..done));
            }
        }
    }

    /// Follows the variables to the actions that set them, and puts the values in order.
    fn finish(mut self) -> Vec<Range<usize>> {
        let mut setters: FxHashMap<&str, Vec<&Action>> = FxHashMap::default();
        for action in &self.masked.actions {
            let sets_dot = ["range", "with", "template"].contains(&action.first_word);
            for variable in action
                .assigned
                .iter()
                .copied()
                .chain(sets_dot.then_some("."))
            {
                setters.entry(variable).or_default().push(action);
            }
            // These change the dictionary that they are given.
            if ["set", "merge", "mergeOverwrite"].contains(&action.first_word) {
                let changed = action.variables.first().copied().unwrap_or_default();
                setters.entry(changed).or_default().push(action);
            }
        }
        if self.calls_template {
            self.add_definitions();
        }
        // `$_` takes results that nobody wants.
        setters.remove("$_");
        while let Some(variable) = self.variables.pop() {
            for action in setters.remove(variable).unwrap_or_default() {
                self.add_action(action);
            }
        }
        // A condition may compare a live value with the password that the Secret sets.
        let text_of = |range: &Range<usize>| self.text[range.clone()].trim_matches(['"', '\'']);
        let hidden = FxHashSet::from_iter(self.values.iter().map(text_of));
        let conditions = self.masked.actions.iter();
        let conditions = conditions.filter(|it| matches!(it.first_word, "if" | "else"));
        let literals = conditions.flat_map(|action| &action.literals);
        let repeated = Vec::from_iter(literals.filter(|it| hidden.contains(text_of(it))).cloned());
        merged([self.values, repeated].concat())
    }
}

/// The pieces of a range that are none of its actions.
fn between<'a>(
    range: &Range<usize>,
    actions: &'a [Action],
) -> impl Iterator<Item = Range<usize>> + 'a {
    let starts = [range.start].into_iter();
    let starts = starts.chain(actions.iter().map(|it| it.range.end));
    let ends = actions.iter().map(|it| it.range.start).chain([range.end]);
    starts.zip(ends).filter(|(a, b)| a < b).map(|(a, b)| a..b)
}

/// Ranges in order, with those that touch joined.
pub(super) fn merged(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, earlier| {
        let touches = next.start <= earlier.end;
        if touches {
            earlier.end = earlier.end.max(next.end);
        }
        touches
    });
    ranges
}

/// The places of a part's keys and values.
#[derive(Default)]
struct Places {
    all: Vec<Range<usize>>,
    /// Those that are secret.
    values: Vec<Range<usize>>,
    /// The values of `kind`.
    kinds: Vec<Range<usize>>,
}

impl Places {
    fn add(&mut self, node: &Node, offset: usize) {
        let moved = |range: Range<usize>| offset + range.start..offset + range.end;
        let is_secret = node.is_secret() || has_value_in_key(node);
        if is_secret || node.is_scalar() {
            self.all.push(moved(node.span.range()));
        }
        if is_secret {
            return self.values.push(moved(node.span.range()));
        }
        for entry in node.entries() {
            self.all.push(moved(entry.key_span.range()));
            if entry.key == "kind" {
                self.kinds.push(moved(entry.value.span.range()));
            }
        }
        for child in node.children() {
            self.add(child, offset);
        }
    }

    fn sort(&mut self) {
        for ranges in [&mut self.all, &mut self.values, &mut self.kinds] {
            *ranges = merged(std::mem::take(ranges));
        }
    }
}
