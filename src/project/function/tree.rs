//! A package as the tree that its generators read.
//!
//! The tree is made from the items, so that earlier functions count and no disk is needed.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::host::DiskFallback;
use super::package::Package;
use super::withheld;
use crate::diagnostic::{Result, Sources, or_list};
use crate::files::{self, Files, Resolved, Tree};
use crate::kustomize::Graph;
use crate::project::kpt::bookkeeping;
use crate::project::kpt::ignore::IgnoreFile;
use crate::project::kpt::sources::{
    as_sources, is_source, is_yaml_or_json, text_as_sources, text_of,
};
use crate::work::Memo;
use crate::yaml::Node;

const UNSEEN_FILE: &str = "it is not among the items. If it is in `.krmignore`, take it out and \
    give it an apiVersion, a kind and a name, or pass the package's directory to the function \
    with `-C DIR`";
const REMOVED_FILE: &str =
    "it is not among the items: it is empty, or an earlier function removed it";

pub(super) struct PackageTree<'a> {
    package: &'a Package<'a>,
    disk: &'a Files<'a>,
    /// The `.krmignore` of each package, by its directory.
    ignore_files: Memo<PathBuf, Arc<IgnoreFile>>,
    /// The items that have been read as manifests, placements or patches.
    used: Mutex<BTreeSet<usize>>,
}

impl<'a> PackageTree<'a> {
    pub fn new(package: &'a Package<'a>, disk: &'a Files<'a>) -> Self {
        Self {
            package,
            disk,
            ignore_files: Memo::default(),
            used: Mutex::default(),
        }
    }

    /// The items that have been read since this was last asked.
    pub fn take_used(&self) -> BTreeSet<usize> {
        std::mem::take(&mut self.used.lock().expect("no thread panics"))
    }

    /// Whether a file that is not among the items may be read from disk.
    fn may_come_from_disk(&self, file: &Path) -> bool {
        match self.package.host.fallback {
            DiskFallback::Nothing => false,
            DiskFallback::Ignored => {
                !is_yaml_or_json(file)
                    || !file.starts_with(self.package.root())
                    || self.is_ignored(file)
            }
            DiskFallback::Everything => true,
        }
    }

    fn is_ignored(&self, file: &Path) -> bool {
        for directory in self.package.packages_above(file) {
            let read = || Arc::new(IgnoreFile::read(self.disk, directory));
            let patterns = self.ignore_files.once(directory.into(), read);
            if patterns.ignores(&files::relative(directory, file)) {
                return true;
            }
        }
        false
    }

    /// The items of a file that the user wrote.
    fn source_items(&self, file: &Path) -> Vec<usize> {
        let mut indexes = self.package.items_in(file).to_vec();
        indexes.retain(|&index| is_source(&self.package.items[index]));
        indexes
    }

    /// The user's items of a file, as they go into a policy.
    fn sources_in(&self, file: &Path) -> Vec<Node> {
        let strip = |index: usize| bookkeeping::strip(&self.package.items[index]);
        self.source_items(file).into_iter().map(strip).collect()
    }

    /// Refuses a file that kpt has not passed whole.
    fn check_whole(&self, file: &Path) -> Result<()> {
        if self.package.has_file(file) || !self.may_come_from_disk(file) {
            return withheld::check_file(self.package, file);
        }
        Ok(())
    }

    /// Lets a generator read a file, and notes that it did.
    fn admit(&self, file: &Path) -> Result<()> {
        self.check_whole(file)?;
        let read = self.source_items(file);
        self.used.lock().expect("no thread panics").extend(read);
        Ok(())
    }

    /// Admits each file that the real kustomize will read to build a directory.
    fn admit_kustomization(&self, directory: &Path) -> Result<()> {
        let files = Files::new(self, self.disk.sources);
        let graph = Graph::new(&files);
        for listing in graph.with_all_parts(directory) {
            for file in graph.all_files(&listing) {
                self.admit(&file.path)?;
            }
        }
        Ok(())
    }

    /// Whether the disk has a manifest here that the items lack.
    fn is_left_out(&self, file: &Path) -> bool {
        if !files::has_yaml_extension(file) || self.resolve(file).is_ok() {
            return false;
        }
        let documents = self.package.stored_documents(file);
        !documents.unwrap_or_default().is_empty()
    }
}

impl Tree for PackageTree<'_> {
    fn resolve(&self, path: &Path) -> io::Result<Resolved> {
        let path = files::normalize(path);
        if self.package.has_file(&path) {
            return Ok(Resolved::file(path));
        }
        if self.package.names_in(&path).is_some() {
            return Ok(Resolved::directory(path));
        }
        if self.package.stored().is_none() {
            return Err(io::Error::other(UNSEEN_FILE));
        }
        let found = self.disk.tree.resolve(&path)?;
        // A file that `selectors` left out is still in the package, and reading it is refused.
        if found.is_directory()
            || self.package.host.has_selectors
            || self.package.has_file(&found.path)
            || self.may_come_from_disk(&found.path)
        {
            return Ok(found);
        }
        Err(io::Error::other(REMOVED_FILE))
    }

    fn list(&self, directory: &Path) -> io::Result<Vec<OsString>> {
        let among_items = self.package.names_in(directory);
        let mut names = among_items.cloned().unwrap_or_default();
        if self.package.stored().is_some() {
            for name in self.disk.tree.list(directory).unwrap_or_default() {
                if !names.contains(&name) && self.resolve(&directory.join(&name)).is_ok() {
                    names.insert(name);
                }
            }
        }
        Ok(Vec::from_iter(names))
    }

    fn load(&self, file: &Resolved, sources: &Sources) -> Result<Vec<Node>> {
        self.admit(&file.path)?;
        if !self.package.has_file(&file.path) {
            return Ok(as_sources(&self.disk.tree.load(file, sources)?));
        }
        Ok(self.sources_in(&file.path))
    }

    fn bytes(&self, file: &Resolved) -> Result<Vec<u8>> {
        self.admit(&file.path)?;
        match self.changed_text(file) {
            Some(text) => Ok(text.into()),
            None => self.disk.tree.bytes(file),
        }
    }

    fn omissions(&self, directory: &Path) -> Option<(String, &'static str)> {
        let names = self.package.stored()?.disk.tree.list(directory).ok()?;
        let mut left_out: Vec<&str> = names.iter().filter_map(|name| name.to_str()).collect();
        left_out.retain(|name| self.is_left_out(&directory.join(name)));
        if left_out.is_empty() {
            return None;
        }
        let help = "an earlier function removed that from the items";
        Some((or_list(&left_out), help))
    }

    fn check_hand_over(&self, directory: &Path) -> Result<()> {
        self.admit_kustomization(directory)
    }

    fn changed_text(&self, file: &Resolved) -> Option<String> {
        if self.package.host.fallback == DiskFallback::Everything {
            return None;
        }
        if !self.package.has_file(&file.path) || self.check_whole(&file.path).is_err() {
            return text_as_sources(self.disk, file);
        }
        let sources = self.sources_in(&file.path);
        match self.package.stored_documents(&file.path) {
            // A file that no function has changed is copied, as its text may go into a ConfigMap.
            Some(documents) if *documents == *sources => None,
            _ => Some(text_of(&sources)),
        }
    }
}
