//! Which namespaces an export holds that was gathered one namespace at a time, as a must-gather is.

use std::path::Path;

use rustc_hash::FxHashSet;

use crate::yaml::{Node, Text};

#[derive(Clone, Default)]
pub struct GatheredNamespaces {
    is_recognized: bool,
    /// Those that were inspected as a whole, which leaves `namespaces/NAME/NAME.yaml`.
    whole: FxHashSet<Text>,
    /// The namespace and the kind of each list, which may be empty.
    lists: FxHashSet<(Text, Text)>,
}

impl GatheredNamespaces {
    /// Takes note of a document in the file at `path`, and of the objects in it.
    pub fn note(&mut self, path: &Path, document: &Node, objects: &[Node]) {
        let Some(namespace) = namespace_of(path) else {
            return;
        };
        if let Some(kind) = document.object_kind().strip_suffix("List") {
            self.lists.insert((namespace.into(), kind.into()));
        }
        // Any path may lead through a directory called `namespaces`, so the objects must agree.
        for object in objects {
            if object.is_a("", "Namespace") && object.name() == namespace {
                self.whole.insert(namespace.into());
                self.is_recognized = true;
            }
            self.is_recognized |= object.namespace() == namespace;
        }
    }

    pub(super) fn is_recognized(&self) -> bool {
        self.is_recognized
    }

    pub(super) fn has(&self, kind: &str, namespace: &str) -> bool {
        self.whole.contains(namespace) || self.lists.contains(&(namespace.into(), kind.into()))
    }
}

/// The `NAME` of a file below `namespaces/NAME/`.
fn namespace_of(path: &Path) -> Option<&str> {
    let mut directories = path.ancestors().skip(1);
    let found = directories.find(|it| it.parent().is_some_and(|it| it.ends_with("namespaces")))?;
    found.file_name()?.to_str()
}
