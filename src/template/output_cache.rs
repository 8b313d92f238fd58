//! Reading many outputs of one template without parsing each.
//!
//! Across a fleet, outputs mostly differ only in names and numbers. Those cannot change the shape
//! of the document, so they are put straight into a tree that was parsed once.

use rustc_hash::FxHashMap;

use super::output::Output;
use super::readback;
use crate::yaml::{self, Kind, Node};

/// Encloses a value's index, to mark its place in the cached tree.
const SLOT: &str = "zqSlotqz";
const MOST_SHAPES: usize = 16;
const MOST_PIECES: usize = 2000;

enum Cached {
    /// No tree yet: building one costs a parse, which pays only from the second output on.
    SeenOnce,
    Unfit,
    Ready(Node),
}

/// By the starts and the ends of the pieces in the template.
#[derive(Default)]
pub struct OutputCache(FxHashMap<Vec<(usize, usize)>, Cached>);

impl OutputCache {
    /// What [`readback::read`] would give, if that can be told quickly.
    pub fn read(&mut self, output: &Output) -> Option<Node> {
        if output.pieces.len() > MOST_PIECES || output.pieces.iter().any(|piece| piece.is_secret) {
            return None;
        }
        let mut values = Vec::new();
        for piece in output.pieces.iter().filter(|piece| piece.is_value) {
            values.push(tame(&output.bytes[piece.range.clone()])?);
        }
        let shape = Vec::from_iter(
            output
                .pieces
                .iter()
                .map(|piece| (piece.origin.start, piece.origin.end)),
        );
        let Some(cached) = self.0.get_mut(&shape) else {
            if self.0.len() < MOST_SHAPES {
                self.0.insert(shape, Cached::SeenOnce);
            }
            return None;
        };
        if matches!(cached, Cached::SeenOnce) {
            *cached = make(output, values.len()).map_or(Cached::Unfit, Cached::Ready);
        }
        let Cached::Ready(tree) = cached else {
            return None;
        };
        let mut is_faithful = true;
        let node = fill(tree, &values, &mut is_faithful).unwrap_or_else(|| tree.clone());
        is_faithful.then_some(node)
    }
}

/// The value as text, if none of its characters has a meaning in YAML.
fn tame(bytes: &[u8]) -> Option<&str> {
    let is_tame = bytes.first().is_some_and(u8::is_ascii_alphanumeric)
        && bytes
            .iter()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(byte));
    if is_tame {
        str::from_utf8(bytes).ok()
    } else {
        None
    }
}

/// The tree with a slot for each value, if each is in a string that is not a key.
fn make(output: &Output, count: usize) -> Option<Node> {
    let (mut text, mut slots) = (Vec::new(), 0);
    for piece in &output.pieces {
        let bytes = &output.bytes[piece.range.clone()];
        if piece.is_value {
            text.extend(format!("{SLOT}{slots}{SLOT}").as_bytes());
            slots += 1;
        } else {
            text.extend(bytes);
        }
    }
    // An alias could double one slot while another is lost, and a tag decides a type.
    let written = String::from_utf8_lossy(&text);
    let has_properties = written.contains('&') || written.contains('!');
    let tree = readback::read_text(&text)?;
    let mut found = 0;
    tree.walk(&mut |node| found += node.text().matches(SLOT).count());
    let is_fit = !has_properties && found == 2 * count && written.matches(SLOT).count() == found;
    is_fit.then_some(tree)
}

fn fill(node: &Node, values: &[&str], is_faithful: &mut bool) -> Option<Node> {
    if !node.is_string() {
        return node.map_children(|child| fill(child, values, is_faithful));
    }
    if node.text().len() <= 2 * SLOT.len() || !node.text().contains(SLOT) {
        return None;
    }
    let mut text = String::new();
    for (index, part) in node.text().split(SLOT).enumerate() {
        text += if index % 2 == 0 {
            part
        } else {
            values.get(part.parse::<usize>().ok()?)?
        };
    }
    let kind = if node.kind() == Kind::Plain {
        yaml::classify(&text)
    } else {
        node.kind()
    };
    // JSON rewrites or refuses some of these.
    *is_faithful &= !matches!(kind, Kind::Float | Kind::Timestamp);
    Some(Node::scalar(kind, text, node.span))
}
