//! The dotted paths of replacements, such as `spec.containers.[name=web].image`.

use super::item_match::ItemMatch;
use crate::diagnostic::Span;
use crate::kustomize::shape::string;
use crate::kustomize::stop::{Stop, hand_over};
use crate::yaml::{MAX_DEPTH, Node, Text};

pub(super) enum PathStep {
    Key(Text),
    Index(usize),
    /// `[key=value]`
    Item(ItemMatch),
    /// `*`
    Every,
}

pub(super) struct FieldPath {
    pub steps: Vec<PathStep>,
    pub span: Span,
}

impl FieldPath {
    /// The path where none is given. `span` is where it could have been.
    pub fn name(span: Span) -> Self {
        let steps = vec![
            PathStep::Key("metadata".into()),
            PathStep::Key("name".into()),
        ];
        Self { steps, span }
    }

    pub fn parse(node: &Node) -> Result<Self, Stop> {
        let mut steps = Vec::new();
        for part in split(string(node)?.text()) {
            match step(&part) {
                Some(step) if steps.len() < MAX_DEPTH / 2 => steps.push(step),
                _ => return hand_over(node.span, "an unusual field path"),
            }
        }
        let path = Self {
            steps,
            span: node.span,
        };
        if path.is(&["metadata"]) || path.is(&["metadata", "annotations"]) {
            return hand_over(node.span, "a field that holds kustomize's own annotations");
        }
        if node.text().contains("internal.config") {
            return hand_over(node.span, "one of kustomize's own annotations");
        }
        Ok(path)
    }

    pub fn is(&self, keys: &[&str]) -> bool {
        let is_key =
            |(step, key): (&PathStep, &&str)| matches!(step, PathStep::Key(own) if own == key);
        self.steps.len() == keys.len() && self.steps.iter().zip(keys).all(is_key)
    }
}

/// Splits at each dot that is neither escaped nor in brackets, like `SmarterPathSplitter`
/// (kustomize v5.8.1). Brackets that only protect dots go.
fn split(path: &str) -> Vec<String> {
    let mut parts: Vec<String> = Vec::new();
    for piece in path.strip_prefix('.').unwrap_or(path).split('.') {
        match parts.last_mut() {
            Some(last) if last.ends_with('\\') => {
                last.pop();
                last.extend([".", piece]);
            }
            _ => parts.push(piece.into()),
        }
    }
    let mut joined: Vec<String> = Vec::new();
    let mut is_open = false;
    for part in parts {
        match joined.last_mut() {
            Some(last) if is_open => {
                last.extend([".", &part]);
                is_open = !part.ends_with(']');
                if !is_open && !last.contains('=') {
                    *last = last.trim_matches(['[', ']']).into();
                }
            }
            _ => {
                is_open = part.starts_with('[') && !part.ends_with(']');
                joined.push(part);
            }
        }
    }
    joined
}

fn step(part: &str) -> Option<PathStep> {
    if part == "*" {
        return Some(PathStep::Every);
    }
    if let Some(inner) = part.strip_prefix('[') {
        let (key, value) = inner.strip_suffix(']')?.split_once('=')?;
        return ItemMatch::new(key, value).map(PathStep::Item);
    }
    if part.bytes().all(|byte| byte.is_ascii_digit()) {
        return part
            .parse::<u32>()
            .ok()
            .map(|index| PathStep::Index(index as usize));
    }
    // kustomize reads these in one way for a source and in another for a target.
    if part == "-" || part.trim() != part || part.parse::<i64>().is_ok() {
        return None;
    }
    Some(PathStep::Key(part.into()))
}
