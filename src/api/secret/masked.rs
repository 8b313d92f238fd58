//! Reading a text as YAML without running the Go templates in it.

use std::ops::Range;

use crate::api::actions::{Action, actions_in};
use crate::diagnostic::overlaps;
use crate::yaml::{self, Node, Version};

/// A part with more values counts as one that cannot be read.
const MAX_VALUES: usize = 100_000;

pub(super) struct MaskedText<'a> {
    pub actions: Vec<Action<'a>>,
    action_ranges: Vec<Range<usize>>,
    /// The text with each action overwritten: by blanks if nothing else is on its lines, and
    /// otherwise by letters. Offsets stay the same.
    text: String,
}

impl<'a> MaskedText<'a> {
    /// `None` if an action is not closed.
    pub fn of(text: &'a str) -> Option<Self> {
        let actions = actions_in(text)?;
        let action_ranges = Vec::from_iter(actions.iter().map(|it| it.range.clone()));
        // No YAML has this character, so it can stand for an action until its line is known.
        let mut bytes = text.replace('\0', " ").into_bytes();
        for range in &action_ranges {
            bytes[range.clone()].fill(0);
        }
        for line in bytes.split_mut(|&byte| byte == b'\n') {
            let is_alone = line.iter().all(|&it| it == 0 || it.is_ascii_whitespace());
            for byte in line.iter_mut().filter(|byte| **byte == 0) {
                *byte = if is_alone { b' ' } else { b'x' };
            }
        }
        Some(Self {
            actions,
            action_ranges,
            text: String::from_utf8(bytes).expect("actions are whole characters"),
        })
    }

    pub fn has_action(&self, range: &Range<usize>) -> bool {
        overlaps(&self.action_ranges, range)
    }

    /// The actions that lie in a range, or reach into it.
    pub fn actions_in(&self, range: &Range<usize>) -> &[Action<'a>] {
        let first = self
            .actions
            .partition_point(|it| it.range.end <= range.start);
        let last = self
            .actions
            .partition_point(|it| it.range.start < range.end);
        &self.actions[first..last.max(first)]
    }

    /// The parts that can be read one by one: each document, or each item if it is a list.
    pub fn parts(&self) -> Vec<Range<usize>> {
        let (mut starts, mut at) = (vec![0], 0);
        // The indentation of the document's list, once its first line has been seen.
        let mut list: Option<Option<usize>> = None;
        for line in self.text.split_inclusive('\n') {
            let content = line.trim_start();
            let is_item = content.starts_with("- ") || content.trim_end() == "-";
            let indentation = is_item.then_some(line.len() - content.len());
            if line.trim_end() == "---" {
                starts.push(at);
                list = None;
            } else if !content.is_empty() && !content.starts_with('#') {
                let is_first = list.is_none();
                if *list.get_or_insert(indentation) == indentation && is_item && !is_first {
                    starts.push(at);
                }
            }
            at += line.len();
        }
        starts.push(at);
        Vec::from_iter(starts.windows(2).map(|pair| pair[0]..pair[1]))
    }

    /// Each run of lines that are only comments, in order.
    pub fn comments(&self) -> Vec<Range<usize>> {
        let (mut comments, mut at) = (Vec::<Range<usize>>::new(), 0);
        for line in self.text.split_inclusive('\n') {
            let end = at + line.len();
            match comments.last_mut() {
                _ if !line.trim_start().starts_with('#') => {}
                Some(last) if last.end == at => last.end = end,
                _ => comments.push(at..end),
            }
            at = end;
        }
        comments
    }

    /// For each action that starts a block or an `else`, the position of the `end` that closes it.
    pub fn ends(&self) -> Vec<Option<usize>> {
        let mut ends = vec![None; self.actions.len()];
        let mut blocks: Vec<Vec<usize>> = Vec::new();
        for (position, action) in self.actions.iter().enumerate() {
            match (action.nesting(), blocks.last_mut()) {
                (1, _) => blocks.push(vec![position]),
                (0, Some(block)) if action.first_word == "else" => block.push(position),
                (-1, _) => {
                    for opener in blocks.pop().unwrap_or_default() {
                        ends[opener] = Some(position);
                    }
                }
                _ => {}
            }
        }
        ends
    }

    /// A part as YAML, with spans that start at the part. Of a key that is set twice, as in two
    /// branches of a condition, it has the last value.
    pub fn read(&self, part: &Range<usize>) -> Option<Node> {
        let text = &self.text[part.clone()];
        yaml::parse_first(Version::Kubernetes, text, MAX_VALUES).ok()
    }
}

/// The entries of an `object-templates-raw`, with a mark on whatever an action may fill. An entry
/// that cannot be read is `None`.
pub fn entries_with_actions_marked(text: &str) -> Vec<Option<Node>> {
    let Some(masked) = MaskedText::of(text) else {
        return vec![None];
    };
    let mut entries = Vec::new();
    for part in &masked.parts() {
        let Some(list) = masked.read(part) else {
            entries.extend(masked.has_action(part).then_some(None));
            continue;
        };
        for item in list.items() {
            entries.push(Some(with_actions_marked(item, &masked, part)));
        }
    }
    entries
}

fn with_actions_marked(node: &Node, masked: &MaskedText, part: &Range<usize>) -> Node {
    let has_action = |range: Range<usize>| {
        masked.has_action(&(part.start + range.start..part.start + range.end))
    };
    if !node.is_map() && !node.is_list() {
        // A key without a value gets one from an action on the lines below it.
        let is_filled = node.is_null() || has_action(node.span.range());
        return if is_filled {
            node.clone().into_secret()
        } else {
            node.clone()
        };
    }
    let marked = node.map_children(|child| Some(with_actions_marked(child, masked, part)));
    let marked = marked.unwrap_or_else(|| node.clone());
    if node
        .entries()
        .iter()
        .any(|it| has_action(it.key_span.range()))
    {
        return marked.into_secret();
    }
    marked
}
