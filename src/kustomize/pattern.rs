//! The regular expressions in a selector, as far as Go's and Rust's agree.

use regex::Regex;

use super::index::{IndexKey, IndexTerm};
use super::shape::optional_string;
use super::stop::{Stop, hand_over};
use crate::yaml::{Node, Text};

/// An expression that must match the whole of a text.
pub(super) enum SelectorRegex {
    Any,
    Exactly(Text),
    /// An expression whose only operator is `.`, as in most groups. Compiling it would take longer
    /// than the patch.
    Dotted(Text),
    Matching {
        regex: Regex,
        prefix: Text,
    },
}

impl SelectorRegex {
    pub fn parse(node: &Node) -> Result<Self, Stop> {
        let text = optional_string(node)?.text();
        if text.is_empty() {
            return Ok(Self::Any);
        }
        if text.chars().all(is_literal) {
            return Ok(Self::Exactly(text.into()));
        }
        if text.chars().all(|c| is_literal(c) || c == '.') {
            return Ok(Self::Dotted(text.into()));
        }
        if is_portable(text)
            && let Ok(regex) = Regex::new(&format!("^(?:{text})$"))
        {
            let prefix = literal_prefix(text).into();
            return Ok(Self::Matching { regex, prefix });
        }
        hand_over(node.span, "this regular expression")
    }

    pub fn is_any(&self) -> bool {
        matches!(self, Self::Any)
    }

    pub fn matches(&self, text: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Exactly(expected) => expected == text,
            Self::Dotted(pattern) => {
                let mut pairs = pattern.chars().zip(text.chars());
                pairs.all(|(wanted, actual)| wanted == '.' || wanted == actual)
                    && pattern.len() == text.chars().count()
            }
            Self::Matching { regex, .. } => regex.is_match(text),
        }
    }

    pub fn index_term(&self, key: IndexKey) -> Option<IndexTerm> {
        let prefix = match self {
            Self::Any => return None,
            Self::Exactly(text) => return Some(IndexTerm::exactly(key, text.clone())),
            Self::Dotted(pattern) => literal_prefix(pattern),
            Self::Matching { prefix, .. } => prefix,
        };
        if prefix.is_empty() {
            return None;
        }
        Some(IndexTerm {
            key,
            text: prefix.into(),
            is_prefix: true,
        })
    }
}

/// Whether a character stands for itself.
pub(super) fn is_literal(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_:/ ,=@".contains(c)
}

fn is_portable(pattern: &str) -> bool {
    const DISPUTED: [&str; 13] = [
        "**", "*+", "+*", "++", "?*", "?+", "??", "(?", "--", "[:", "[]", "[^]", "[-",
    ];
    let pattern = pattern.replace("\\.", "x");
    let mut brackets = pattern.chars().filter(|c| "[]".contains(*c)).enumerate();
    pattern
        .chars()
        .all(|c| is_literal(c) || ".*+?|()^$[]".contains(c))
        && !DISPUTED.iter().any(|part| pattern.contains(part))
        && brackets.all(|(index, bracket)| (bracket == '[') == index.is_multiple_of(2))
}

/// What every match starts with.
fn literal_prefix(pattern: &str) -> &str {
    if pattern.contains('|') || pattern.find(')') < pattern.find('(') {
        return "";
    }
    let pattern = pattern.strip_prefix('^').unwrap_or(pattern);
    let end = pattern.find(|c| !is_literal(c)).unwrap_or(pattern.len());
    if pattern[end..].starts_with(['*', '?']) {
        &pattern[..end.saturating_sub(1)]
    } else {
        &pattern[..end]
    }
}
