//! The repository as it will be once some edits are written.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use super::edit::{self, TextEdit};
use crate::diagnostic::{Result, Sources};
use crate::files::{self, Files, Resolved, Tree};
use crate::generate::Engine;
use crate::project::Workspace;
use crate::yaml::{self, Node};

#[derive(Clone)]
pub struct FileChange {
    pub path: PathBuf,
    /// `None` for a new file.
    pub old: Option<String>,
    pub new: String,
    /// Whether the change only adds a set binding or a source, or lists one.
    pub is_preparation: bool,
}

pub(super) struct Pending<'a> {
    today: &'a Files<'a>,
    pub changes: BTreeMap<PathBuf, FileChange>,
}

impl<'a> Pending<'a> {
    pub fn new<'e>(
        today: &'a Files<'a>,
        edits: impl Iterator<Item = &'e TextEdit>,
        new_files: &[FileChange],
    ) -> Self {
        let mut by_file: BTreeMap<PathBuf, Vec<&TextEdit>> = BTreeMap::new();
        for edit in edits {
            by_file
                .entry(today.path_of(edit.span).unwrap_or_default())
                .or_default()
                .push(edit);
        }
        let mut changes = BTreeMap::from_iter(
            new_files
                .iter()
                .map(|file| (file.path.clone(), file.clone())),
        );
        for (path, edits) in by_file {
            let Some(source) = today.sources.get(edits[0].span) else {
                continue;
            };
            let change = FileChange {
                path: path.clone(),
                old: Some(source.text.clone()),
                new: edit::apply(&source.text, edits),
                is_preparation: false,
            };
            changes.insert(path, change);
        }
        Self { today, changes }
    }

    /// Does some work on the repository as it will be.
    pub fn with_workspace<T>(&self, today: &Workspace, work: impl FnOnce(&Workspace) -> T) -> T {
        let files = Files::new(self, self.today.sources);
        let engine = Engine {
            files: &files,
            ..today.engine
        };
        work(&Workspace::new(engine, today.start, today.settings.clone()))
    }

    fn is_new(&self, path: &Path) -> bool {
        self.changes
            .get(path)
            .is_some_and(|change| change.old.is_none())
    }
}

impl Tree for Pending<'_> {
    fn resolve(&self, path: &Path) -> io::Result<Resolved> {
        let normal = files::normalize(path);
        if self.is_new(&normal) {
            Ok(Resolved::file(normal))
        } else {
            let mut later = self.changes.range(normal.clone()..);
            let is_above_new = later.next().is_some_and(|(it, _)| it.starts_with(&normal));
            match self.today.tree.resolve(path) {
                Err(_) if is_above_new => Ok(Resolved::directory(normal)),
                today => today,
            }
        }
    }

    fn list(&self, directory: &Path) -> io::Result<Vec<OsString>> {
        let mut names = self.today.tree.list(directory)?;
        let below = self
            .changes
            .range(directory.to_path_buf()..)
            .take_while(|(path, _)| path.starts_with(directory));
        for (path, change) in below {
            if change.old.is_none() && path.parent() == Some(directory) {
                names.extend(path.file_name().map(OsString::from));
            }
        }
        names.sort();
        Ok(names)
    }

    fn load(&self, file: &Resolved, sources: &Sources) -> Result<Vec<Node>> {
        match self.changes.get(&file.path) {
            Some(change) => {
                yaml::parse(&sources.add_derived(files::display(&file.path), change.new.clone()))
            }
            None => Ok(self.today.export(file)?.to_vec()),
        }
    }

    fn bytes(&self, file: &Resolved) -> Result<Vec<u8>> {
        match self.changed_text(file) {
            Some(text) => Ok(text.into()),
            None => self.today.tree.bytes(file),
        }
    }

    fn changed_text(&self, file: &Resolved) -> Option<String> {
        Some(self.changes.get(&file.path)?.new.clone())
    }
}
