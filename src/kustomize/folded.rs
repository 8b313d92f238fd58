//! What becomes of `>` scalars when kustomize writes an object and reads it back.
//!
//! kustomize's writer follows every line that is not indented with an empty one. Reading folds that
//! away again only before another such line, so the text gains line breaks.

use super::stop::{Stop, hand_over};
use crate::yaml::{Kind, Node};

/// The tree as it reads back.
pub(super) fn rewritten(node: &Node) -> Result<Node, Stop> {
    if !has_unstable(node) {
        return Ok(node.clone());
    }
    let mut unknown = None;
    node.walk(&mut |part| {
        if part.kind() == Kind::Folded && read_back(part.text()).is_none() {
            unknown = Some(part.span);
        }
    });
    if let Some(span) = unknown {
        return hand_over(span, "a `>` block with unusual white space");
    }
    Ok(node.map_scalars(&|scalar| {
        if scalar.kind() != Kind::Folded {
            return None;
        }
        let text = read_back(scalar.text())?;
        Some(scalar.respelt(Kind::Quoted, text))
    }))
}

/// Whether any text in the tree may read back as another.
pub(super) fn has_unstable(node: &Node) -> bool {
    node.any(&|part| {
        part.kind() == Kind::Folded && read_back(part.text()).as_deref() != Some(part.text())
    })
}

/// `None` where the result is not known.
fn read_back(text: &str) -> Option<String> {
    let is_odd = |c: char| {
        let is_control = c.is_control() && c != '\n' && c != '\t';
        is_control
            || matches!(
                c,
                '\u{2028}' | '\u{2029}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}'
            )
    };
    if text.starts_with([' ', '\t', '\n']) || text.contains(is_odd) {
        return None;
    }
    let is_written_in_quotes =
        text.ends_with(' ') || text.contains(" \n") || text.contains(|c| c > '\u{FFFF}');
    if is_written_in_quotes {
        return Some(text.into());
    }
    let mut result = String::with_capacity(text.len());
    let mut follows_unindented = false;
    for line in text.split_inclusive('\n') {
        if line != "\n" {
            let is_indented = line.starts_with([' ', '\t']);
            if is_indented && follows_unindented {
                result.push('\n');
            }
            follows_unindented = !is_indented;
        }
        result.push_str(line);
    }
    if follows_unindented && text.ends_with("\n\n") {
        result.push('\n');
    }
    Some(result)
}
