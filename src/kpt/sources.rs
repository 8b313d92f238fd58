//! A package on disk, as a generator sees it under kpt.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use super::{bookkeeping, marks};
use crate::diagnostic::{Result, Sources, Span};
use crate::files::{Files, Resolved, Tree};
use crate::yaml::Node;

/// A tree in which no object has the annotations that are meant for kpt, and earlier output is not there.
pub struct PackageSources<'a>(pub &'a Files<'a>);

/// The documents of a file as they go into a policy.
pub fn as_sources(documents: &[Node]) -> Vec<Node> {
    let written = documents
        .iter()
        .filter(|document| marks::owner(document).is_none());
    written.map(bookkeeping::strip).collect()
}

impl Tree for PackageSources<'_> {
    fn resolve(&self, path: &Path) -> io::Result<Resolved> {
        self.0.tree.resolve(path)
    }

    fn list(&self, directory: &Path) -> io::Result<Vec<OsString>> {
        self.0.tree.list(directory)
    }

    fn load(&self, file: &Resolved, _: &Sources) -> Result<Vec<Node>> {
        Ok(as_sources(&self.0.documents(file, Span::NONE)?))
    }
}
