//! Reading version 1 of the golden files, which has a salted digest in place of each secret.

use rustc_hash::FxHashSet;
use sha2::{Digest, Sha256};

use crate::api::secret;
use crate::yaml::Node;

/// The digests of one golden file, each with the words around it.
pub(super) struct Digests<'a>(FxHashSet<&'a str>);

impl<'a> Digests<'a> {
    /// `None` if the objects have no digest.
    pub fn in_objects(objects: &'a [Node]) -> Option<Self> {
        let mut digests = FxHashSet::default();
        for object in objects {
            object.walk(&mut |node| {
                let rest = node.text().strip_prefix("(hidden ");
                if rest.is_some_and(|rest| rest.len() == 17 && rest.ends_with(')')) {
                    digests.insert(node.text());
                }
            });
        }
        (!digests.is_empty()).then_some(Self(digests))
    }

    /// The object with its digest in place of each value that has one, and other secrets marked.
    pub fn put_into(&self, object: &Node) -> Node {
        let object = secret::mark_values(object);
        let salt = object.identity().to_string();
        self.replaced(&object, &salt).unwrap_or(object)
    }

    fn replaced(&self, node: &Node, salt: &str) -> Option<Node> {
        // A mapping had a digest if one of its keys could be a secret.
        if !node.is_list() && (!node.is_map() || node.children().any(Node::is_secret)) {
            let value = serde_json::to_value(node).unwrap_or_default();
            let hash = Sha256::digest(format!("{salt}\n{value}"));
            let digits = String::from_iter(hash[..8].iter().map(|byte| format!("{byte:02x}")));
            let digest = format!("(hidden {digits})");
            if self.0.contains(&*digest) {
                return Some(digest.into());
            }
        }
        node.map_children(|child| self.replaced(child, salt))
    }
}
