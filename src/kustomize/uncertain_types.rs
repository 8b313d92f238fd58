//! The scalars of an object whose type in kustomize may not be the one that the tree shows.
//!
//! The difference shows only when a later step works on such a scalar, so that step is handed over.

use rustc_hash::FxHashSet;

use crate::yaml::{Node, Text};

#[derive(Clone, Default)]
pub(super) struct UncertainTypes {
    texts: FxHashSet<Text>,
    /// Whether a number or a Boolean has no type. Any merge would make a string of it.
    pub has_untyped_number: bool,
}

impl UncertainTypes {
    /// Notes a scalar that kustomize has written without a type.
    pub fn add_untyped(&mut self, scalar: &Node) {
        self.add_text(scalar.text());
        self.has_untyped_number |= !scalar.is_string();
    }

    /// Notes that a string with this text may have no type, or another.
    pub fn add_text(&mut self, text: &str) {
        self.texts.insert(text.into());
    }

    pub fn add_all(&mut self, other: &UncertainTypes) {
        self.texts.extend(other.texts.iter().cloned());
        self.has_untyped_number |= other.has_untyped_number;
    }

    pub fn covers(&self, scalar: &Node) -> bool {
        scalar.is_string() && self.texts.contains(scalar.text())
    }
}
