//! A package on disk, as a generator sees it under kpt.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use super::{bookkeeping, marks};
use crate::diagnostic::{Result, Sources, Span};
use crate::files::{self, Files, Resolved, Tree};
use crate::kustomize;
use crate::yaml::{self, Node};

/// The disk without earlier output, and without the annotations that are meant for kpt.
pub struct PackageSources<'a> {
    disk: &'a Files<'a>,
}

impl<'a> PackageSources<'a> {
    pub fn new(disk: &'a Files<'a>) -> Self {
        Self { disk }
    }
}

impl Tree for PackageSources<'_> {
    fn resolve(&self, path: &Path) -> io::Result<Resolved> {
        self.disk.tree.resolve(path)
    }

    fn list(&self, directory: &Path) -> io::Result<Vec<OsString>> {
        self.disk.tree.list(directory)
    }

    fn load(&self, file: &Resolved, _: &Sources) -> Result<Vec<Node>> {
        Ok(as_sources(&self.disk.documents(file, Span::NONE)?))
    }

    fn bytes(&self, file: &Resolved) -> Result<Vec<u8>> {
        match self.changed_text(file) {
            Some(text) => Ok(text.into()),
            None => self.disk.tree.bytes(file),
        }
    }

    fn changed_text(&self, file: &Resolved) -> Option<String> {
        text_as_sources(self.disk, file)
    }
}

/// The documents of a file as they go into a policy.
pub fn as_sources(documents: &[Node]) -> Vec<Node> {
    let written = documents
        .iter()
        .filter(|document| marks::owner(document).is_none());
    written.map(bookkeeping::strip).collect()
}

/// Whether the user wrote this. Our own output is never a source, and nor is kpt's.
pub fn is_source(item: &Node) -> bool {
    let is_package_context = item.is_a("", "ConfigMap") && item.name() == "kptfile.kpt.dev";
    marks::owner(item).is_none() && !is_package_context
}

/// The text of a file on disk as it goes into a policy, or `None` if that is the text it has.
pub fn text_as_sources(disk: &Files, file: &Resolved) -> Option<String> {
    if !is_yaml_or_json(&file.path) {
        return None;
    }
    let documents = disk.documents(file, Span::NONE).ok()?;
    let sources = as_sources(&documents);
    if *documents == *sources {
        return None;
    }
    Some(text_of(&sources))
}

/// Documents as a file for kustomize.
pub fn text_of(documents: &[Node]) -> String {
    let mut text = String::new();
    for document in documents {
        yaml::emit_document(&kustomize::as_output(document), &mut text);
    }
    text
}

/// Whether kpt takes a file of this name for objects.
pub fn is_yaml_or_json(file: &Path) -> bool {
    files::has_yaml_extension(file) || file.extension().is_some_and(|end| end == "json")
}
