//! `[key=value]` in the path of a replacement.
//!
//! A source takes the first item with that very value. A target takes the value for a regular
//! expression, and every item in whose field, written out as YAML, it is found: see
//! `PathMatcher.visitElem` (kustomize v5.8.1).

use regex::Regex;

use crate::diagnostic::{Sources, Span};
use crate::kustomize::pattern::is_literal;
use crate::kustomize::stop::{Stop, hand_over};
use crate::yaml::{Kind, Node, Text};

pub(super) struct ItemMatch {
    pub key: Text,
    pub value: Text,
    /// Only for a value with a dot.
    regex: Option<Regex>,
}

impl ItemMatch {
    /// `None` for a value that could match quotes, or other things that YAML adds around a field.
    pub fn new(key: &str, value: &str) -> Option<Self> {
        let is_inner = |c: char| c == '.' || c == ' ';
        let is_simple = value.chars().all(|c| is_literal(c) || c == '.')
            && value.contains(|c: char| c.is_ascii_alphanumeric())
            && !value.starts_with(is_inner)
            && !value.ends_with(is_inner);
        if key.is_empty() || !is_simple {
            return None;
        }
        let regex = if value.contains('.') {
            Some(Regex::new(value).ok()?)
        } else {
            None
        };
        Some(Self {
            key: key.into(),
            value: value.into(),
            regex,
        })
    }

    pub fn is_source(&self, item: &Node) -> bool {
        item[&self.key].spelling() == self.value
    }

    pub fn is_target(&self, item: &Node) -> Result<bool, Stop> {
        let Some(field) = item.get(&self.key) else {
            return Ok(false);
        };
        let is_written_as_is = |c: char| matches!(c, ' '..='~') && !"\\\"'".contains(c);
        let is_simple = field.is_scalar()
            && field.kind() != Kind::Folded
            && field.canonical() == field.text()
            && field.text().chars().all(is_written_as_is);
        if !is_simple {
            return hand_over(field.span, "an unusual value under `[key=value]`");
        }
        Ok(self.is_found_in(field.text()))
    }

    /// A comment after a value is written out with it, and passes to a patch's value in its place.
    /// `object` is where the list's object was first written.
    pub fn check_comments(&self, list: &Node, object: Span, sources: &Sources) -> Result<(), Stop> {
        let mut places = Vec::new();
        for field in list.items().iter().filter_map(|item| item.get(&self.key)) {
            if self.is_found_in(field.text()) {
                continue;
            }
            if places.is_empty() {
                places.push(object);
            }
            if !object.contains(field.span) {
                places.push(field.span);
            }
        }
        match places
            .into_iter()
            .find(|place| self.is_in_comment(*place, sources))
        {
            Some(place) => hand_over(place, "a comment that `[key=value]` may match"),
            None => Ok(()),
        }
    }

    fn is_found_in(&self, text: &str) -> bool {
        match &self.regex {
            Some(regex) => regex.is_match(text),
            None => text.contains(self.value.as_str()),
        }
    }

    /// Whether a comment matches that follows `span`, or a line within it that sets the key.
    fn is_in_comment(&self, span: Span, sources: &Sources) -> bool {
        let Some(source) = sources.get(span) else {
            return false;
        };
        let within = source.text.get(span.range()).unwrap_or_default();
        let after = source.text.get(span.range().end..).unwrap_or_default();
        if let Some(comment) = after.trim_start_matches([' ', '\t', ',']).strip_prefix('#')
            && self.is_found_in(comment.lines().next().unwrap_or_default())
        {
            return true;
        }
        let mut commented = within.lines().filter_map(|line| line.split_once('#'));
        commented.any(|(code, comment)| code.contains(&*self.key) && self.is_found_in(comment))
    }
}
