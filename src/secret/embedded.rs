//! The values of the Secrets that a text spells out, as `object-templates-raw` may.
//!
//! Around a Secret, only what is known to be no value is shown. What cannot be read is hidden.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::actions::Action;
use super::mark::{has_value_in_key, mark};
use super::outline::Outline;
use crate::diagnostic::overlaps;
use crate::yaml::Node;

/// The characters that stand between the keys and values of YAML.
const PUNCTUATION: &str = "-:,[]{}|>+?'\"";

/// Where a text says `kind: Secret`, in any quoting: the offsets of the second word.
fn mentions(text: &str) -> Vec<usize> {
    let mut offsets = Vec::new();
    if !text.contains("kind") {
        return offsets;
    }
    let is_filler = |c: char| c.is_whitespace() || "\"'\\:".contains(c);
    for word in ["Secret", "secret"] {
        for (at, _) in text.match_indices(word) {
            let rest = text[at + word.len()..].trim_start_matches("List");
            if text[..at].trim_end_matches(is_filler).ends_with("kind")
                && !rest.starts_with(char::is_alphanumeric)
            {
                offsets.push(at);
            }
        }
    }
    offsets
}

pub(super) fn holds_secret(text: &str) -> bool {
    !mentions(text).is_empty()
}

/// The bytes of a text that may be values of its Secrets, in order and apart.
pub(super) fn values_in_text(text: &str) -> Vec<Range<usize>> {
    if !holds_secret(text) {
        return Vec::new();
    }
    let outline = Outline::of(text);
    let mut search = Search::new(text, &outline);
    for part in outline.parts() {
        search.add_part(&part);
    }
    search.finish()
}

/// The same for a text that is itself a value of a Secret. All of it is hidden, unless it only has
/// actions, which say where the value comes from.
pub(super) fn values_in_value(text: &str) -> Vec<Range<usize>> {
    let outline = Outline::of(text);
    let mut search = Search::new(text, &outline);
    search.add_value(&(0..text.len()));
    search.finish()
}

struct Search<'a> {
    text: &'a str,
    outline: &'a Outline<'a>,
    values: Vec<Range<usize>>,
    /// The variables that go into a value.
    variables: Vec<&'a str>,
}

impl<'a> Search<'a> {
    fn new(text: &'a str, outline: &'a Outline<'a>) -> Self {
        Self {
            text,
            outline,
            values: Vec::new(),
            variables: Vec::new(),
        }
    }

    fn add_part(&mut self, part: &Range<usize>) {
        let mut places = Vec::new();
        for offset in mentions(&self.text[part.clone()]) {
            let place = part.start + offset..part.start + offset + 1;
            match self.outline.actions_in(&place) {
                [action] => self.add_mention_in(action),
                _ => places.push(place),
            }
        }
        if places.is_empty() {
            return;
        }
        let mut known = Known::default();
        if let Some(tree) = self.outline.read(part) {
            known.add(&mark(&tree), part.start);
            known.sort();
        }
        let is_understood = |place: &Range<usize>| {
            let line = self.text[..place.start].rsplit('\n').next();
            overlaps(&known.kinds, place)
                || overlaps(&known.values, place)
                || (!known.all.is_empty() && line.is_some_and(|line| line.contains('#')))
        };
        if !places.iter().all(is_understood) {
            return self.add_all(part);
        }
        for value in &known.values {
            self.add_value(value);
        }
        let mut at = part.start;
        for range in known.all.iter().chain([&(part.end..part.end)]) {
            self.add_unknown(&(at..range.start.max(at)));
            at = at.max(range.end);
        }
    }

    /// An action may compare a kind, or make a whole Secret with `dict`.
    fn add_mention_in(&mut self, action: &Action<'a>) {
        if self.text[action.range.clone()]
            .to_lowercase()
            .contains("data")
        {
            self.add_action(action);
        }
    }

    fn add_value(&mut self, range: &Range<usize>) {
        let actions = self.outline.actions_in(range);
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
        let actions = self.outline.actions_in(range);
        for rest in between(range, actions) {
            let is_syntax = |c: char| c.is_whitespace() || PUNCTUATION.contains(c);
            let text = &self.text[rest.clone()];
            if let Some(first) = text.find(|c| !is_syntax(c)) {
                let last = text.trim_end_matches(is_syntax).len();
                let end = text[last..].find('\n').map_or(text.len(), |at| last + at);
                self.add_all(&(rest.start + first..rest.start + end));
            }
        }
        for action in actions.iter().filter(|it| it.prints() || it.is_comment) {
            self.add_action(action);
        }
    }

    fn add_all(&mut self, range: &Range<usize>) {
        let text = &self.text[range.clone()];
        let start = range.end - text.trim_start().len();
        let end = range.start + text.trim_end().len();
        if start < end {
            self.values.push(start..end);
        }
        for action in self.outline.actions_in(range) {
            self.variables.extend(&action.variables);
        }
    }

    fn add_action(&mut self, action: &Action<'a>) {
        self.values.extend(action.values());
        self.variables.extend(&action.variables);
    }

    /// Follows the variables to the actions that set them, and puts the values in order.
    fn finish(mut self) -> Vec<Range<usize>> {
        let mut setters: FxHashMap<&str, Vec<&Action>> = FxHashMap::default();
        for action in &self.outline.actions {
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
        let mut seen = FxHashSet::default();
        while let Some(variable) = self.variables.pop() {
            if seen.insert(variable) {
                for action in setters.get(variable).into_iter().flatten() {
                    self.add_action(action);
                }
            }
        }
        merged(self.values)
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
struct Known {
    all: Vec<Range<usize>>,
    /// Those that are secret.
    values: Vec<Range<usize>>,
    /// The values of `kind`.
    kinds: Vec<Range<usize>>,
}

impl Known {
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
