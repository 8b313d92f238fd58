//! An object on its way through kustomizations.

use super::id::Id;
use super::stop::{Stop, hand_over};
use super::uncertain_types::UncertainTypes;
use super::unusual::check_object;
use crate::diagnostic::Span;
use crate::yaml::{Node, Text};

/// An object as it was before any kustomization changed it.
#[derive(Clone)]
pub struct Origin {
    pub object: Node,
    /// The PolicyGenerator that made it; `None` if it stands in a file.
    pub generator: Option<Node>,
}

/// Labels or annotations that one step added in several places. kustomize puts one and the same
/// value in all of them, so a later change to only some shows in the others too.
#[derive(Clone)]
pub(super) struct SharedPairs {
    pub pairs: Node,
    pub paths: Vec<Text>,
}

/// An end of a name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum AffixSide {
    Prefix,
    Suffix,
}

#[derive(Clone)]
pub(super) struct Resource {
    pub node: Node,
    pub origin: Origin,
    pub id: Id,
    /// The object's identity before each step that could have changed it, oldest first. Patches and
    /// references may still use these.
    pub previous: Vec<Id>,
    /// What was added to the object's name, oldest first. This settles which namesake a reference
    /// means.
    pub prefixes: Vec<Text>,
    pub suffixes: Vec<Text>,
    pub is_generated: bool,
    /// Whether the object's name is to end in a hash of its content.
    pub needs_hash: bool,
    pub shared: Vec<SharedPairs>,
    pub uncertain_types: UncertainTypes,
}

impl Resource {
    pub fn new(node: Node) -> Self {
        Self {
            id: Id::of(&node),
            origin: Origin {
                object: node.clone(),
                generator: None,
            },
            node,
            previous: Vec::new(),
            prefixes: Vec::new(),
            suffixes: Vec::new(),
            is_generated: false,
            needs_hash: false,
            shared: Vec::new(),
            uncertain_types: UncertainTypes::default(),
        }
    }

    pub fn original(&self) -> &Id {
        self.previous.first().unwrap_or(&self.id)
    }

    pub fn ids(&self) -> impl Iterator<Item = &Id> {
        self.previous.iter().chain([&self.id])
    }

    /// Roughly, the bytes that it takes once it is printed, and 1 KiB for each name that it has had.
    pub fn size(&self) -> usize {
        let mut size = 1024 * self.ids().count();
        self.node.walk(&mut |node| {
            let keys = node.entries().iter().map(|entry| entry.key.len());
            size += 8 + node.text().len() + keys.sum::<usize>();
        });
        size
    }

    pub fn affixes(&self, side: AffixSide) -> &[Text] {
        match side {
            AffixSide::Prefix => &self.prefixes,
            AffixSide::Suffix => &self.suffixes,
        }
    }

    /// The object as a step finds it. kustomize keeps its notes on an object in annotations, so a
    /// step can count on that mapping being there.
    pub fn with_room_for_notes(&self) -> Node {
        let has_notes = self.is_generated || !self.previous.is_empty();
        if has_notes && !self.node.annotations().is_map() {
            self.node
                .with_path(&["metadata", "annotations"], Node::map([]))
        } else {
            self.node.clone()
        }
    }

    pub fn remember_id(&mut self) {
        self.previous.push(self.id.clone());
    }

    /// Takes what a step at `cause` has made of the object.
    pub fn set(&mut self, node: Node, cause: Span) -> Result<(), Stop> {
        let id = Id::of(&node);
        if id.api_version != self.id.api_version || id.kind != self.id.kind {
            return hand_over(cause, "a change of an object's apiVersion or kind");
        }
        if id.name.is_empty() {
            return hand_over(cause, "a change that leaves an object without a name");
        }
        check_object(&node)?;
        self.id = id;
        self.node = node;
        Ok(())
    }

    /// Hands over a change to the value of one `key`, if that value may stand in other places too.
    pub fn check_not_shared(&self, key: &str, cause: Span) -> Result<(), Stop> {
        if self.shared.iter().any(|each| each.pairs.get(key).is_some()) {
            return hand_over(cause, "a change to a label that was set in several places");
        }
        Ok(())
    }
}
