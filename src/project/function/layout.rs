//! Finding the lines that each item of a ResourceList is written on.

use std::ops::Range;

use crate::yaml::Node;

pub(super) struct Layout {
    /// The column of the items' dashes.
    pub indent: usize,
    /// The bytes of each item's lines, with the comments above it.
    pub items: Vec<Range<usize>>,
}

impl Layout {
    /// The layout of the list `root`, or `None` unless its items are in block style.
    pub fn of(text: &str, root: &Node) -> Option<Self> {
        let layout = Self::scan(text, lines_under_items(text, root)?)?;
        let items = root["items"].items();
        if layout.items.len() != items.len() {
            return None;
        }
        for (lines, item) in layout.items.iter().zip(items) {
            if !lines.contains(&item.span.range().start) {
                return None;
            }
        }
        Some(layout)
    }

    fn scan(text: &str, lines: Range<usize>) -> Option<Self> {
        let mut indent = None;
        let mut starts = Vec::new();
        let mut first_comment = None;
        let mut offset = lines.start;
        for line in text.get(lines)?.split_inclusive('\n') {
            if line.starts_with("---") || line.starts_with("...") {
                break;
            }
            let content = line.trim_start_matches(' ');
            let column = line.len() - content.len();
            if content.starts_with('#') && indent.is_none_or(|indent| column <= indent) {
                first_comment.get_or_insert(offset);
            } else if !content.trim().is_empty() {
                if *indent.get_or_insert(column) == column && starts_an_item(content) {
                    starts.push(first_comment.unwrap_or(offset));
                }
                first_comment = None;
            }
            offset += line.len();
        }
        starts.push(offset);
        Some(Self {
            indent: indent?,
            items: starts.windows(2).map(|pair| pair[0]..pair[1]).collect(),
        })
    }
}

fn starts_an_item(content: &str) -> bool {
    content
        .strip_prefix('-')
        .is_some_and(|rest| rest.starts_with(char::is_whitespace))
}

/// The lines between the key `items` and the next key.
fn lines_under_items(text: &str, root: &Node) -> Option<Range<usize>> {
    let key_end = root.entry("items")?.key_span.range().end;
    let start = key_end + text[key_end..].find('\n')? + 1;
    let mut end = text.len();
    for entry in root.entries() {
        let key_start = entry.key_span.range().start;
        if key_start >= start {
            end = end.min(line_start(text, key_start));
        }
    }
    Some(start..end)
}

fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |newline| newline + 1)
}
