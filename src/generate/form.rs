//! What generated objects are kept as.

use std::cell::RefCell;

use crate::yaml::{self, Node};

/// A finished object.
pub trait Form: Send + PartialEq {
    /// Whether it refers to the trees of the files that it was made from.
    const KEEPS_TREES: bool;

    fn of(object: Node) -> Self;

    /// A node with at least its `apiVersion`, `kind`, `metadata` and position.
    fn header(&self) -> &Node;
}

impl Form for Node {
    const KEEPS_TREES: bool = true;

    fn of(object: Node) -> Self {
        object
    }

    fn header(&self) -> &Node {
        self
    }
}

/// An object as a YAML document. Printing each policy as soon as it is built lets the next reuse
/// its memory.
#[derive(PartialEq)]
pub struct Printed {
    header: Node,
    pub text: Box<str>,
}

impl Form for Printed {
    const KEEPS_TREES: bool = false;

    fn of(object: Node) -> Self {
        thread_local! {
            static SCRATCH: RefCell<String> = const { RefCell::new(String::new()) };
        }
        let text = SCRATCH.with_borrow_mut(|scratch| {
            scratch.clear();
            yaml::emit_document(&object, scratch);
            // Copying gives a small text an exact allocation; a large one is better moved.
            if scratch.len() < 1 << 20 {
                scratch.as_str().into()
            } else {
                std::mem::take(scratch).into()
            }
        });
        let header = crate::map! {
            "apiVersion" => &object["apiVersion"],
            "kind" => &object["kind"],
            "metadata" => crate::kube::object::metadata(object.name(), object.namespace()),
        };
        Self {
            header: header.at(object.span),
            text,
        }
    }

    fn header(&self) -> &Node {
        &self.header
    }
}
