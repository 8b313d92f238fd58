//! A package's files as the disk has them, before kpt or any function touched them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::files::Files;
use crate::work::Memo;
use crate::yaml::{Node, Text};

pub(super) struct StoredPackage<'a> {
    pub disk: &'a Files<'a>,
    /// One file may hold many generators, so each file is searched once.
    generators: Memo<PathBuf, Arc<FxHashMap<Text, Node>>>,
}

impl<'a> StoredPackage<'a> {
    pub fn new(disk: &'a Files<'a>) -> Self {
        Self {
            disk,
            generators: Memo::default(),
        }
    }

    pub fn exists(&self, path: &Path) -> bool {
        self.disk.tree.resolve(path).is_ok()
    }

    /// The first generator of this name in a file.
    pub fn generator(&self, file: &Path, name: &str) -> Option<Node> {
        let by_name = self
            .generators
            .once(file.into(), || Arc::new(self.generators_in(file)));
        by_name.get(name).cloned()
    }

    fn generators_in(&self, file: &Path) -> FxHashMap<Text, Node> {
        let mut by_name = FxHashMap::default();
        for document in self.disk.documents_at(file).unwrap_or_default().iter() {
            if document.is_generator() && !by_name.contains_key(document.name()) {
                by_name.insert(document.name().into(), document.clone());
            }
        }
        by_name
    }
}
