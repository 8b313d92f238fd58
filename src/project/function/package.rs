//! The items of a ResourceList, arranged into the files and subpackages that they came from.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::host::{DiskFallback, FunctionHost};
use super::list::ResourceList;
use super::stored::StoredPackage;
use crate::diagnostic::Source;
use crate::files::{Documents, Files};
use crate::project::Start;
use crate::project::kpt::bookkeeping;
use crate::yaml::Node;

/// Items are known by their index in the list, and all paths are absolute.
pub(super) struct Package<'a> {
    /// The text of the ResourceList.
    pub source: &'a Source,
    pub items: &'a [Node],
    pub host: FunctionHost<'a>,
    stored: StoredPackage<'a>,
    /// The file of each item.
    paths: Vec<Option<PathBuf>>,
    /// How many items come before each item in its file.
    positions: Vec<usize>,
    /// The items of each file, in order.
    files: FxHashMap<PathBuf, Vec<usize>>,
    /// The names in each directory that has items below it.
    directories: FxHashMap<PathBuf, BTreeSet<OsString>>,
    /// The directories of the root and its subpackages.
    packages: FxHashSet<PathBuf>,
}

impl<'a> Package<'a> {
    pub fn new(list: &ResourceList<'a>, disk: &'a Files<'a>, start: Start) -> Self {
        let stored = StoredPackage::new(disk);
        let host = FunctionHost::of(list, &stored, start);
        let mut package = Self {
            source: list.source,
            items: list.items,
            paths: vec![None; list.items.len()],
            positions: vec![0; list.items.len()],
            files: FxHashMap::default(),
            directories: FxHashMap::default(),
            packages: FxHashSet::from_iter([host.root.clone()]),
            host,
            stored,
        };
        let mut in_file_order = Vec::from_iter(0..list.items.len());
        in_file_order.sort_by_cached_key(|&index| bookkeeping::index(&list.items[index]));
        for index in in_file_order {
            if let Some(file) = package.host.file_of(&list.items[index]) {
                package.add(file, index);
            }
        }
        package
    }

    fn add(&mut self, file: PathBuf, index: usize) {
        let neighbours = self.files.entry(file.clone()).or_default();
        self.positions[index] = neighbours.len();
        neighbours.push(index);
        for (child, parent) in file.ancestors().zip(file.ancestors().skip(1)) {
            let name = child.file_name().unwrap_or_default();
            if name == "Kptfile" {
                self.packages.insert(parent.into());
            }
            let names = self.directories.entry(parent.into()).or_default();
            if !names.insert(name.into()) {
                break;
            }
        }
        self.paths[index] = Some(file);
    }

    pub fn root(&self) -> &Path {
        &self.host.root
    }

    pub fn file_of(&self, index: usize) -> Option<&Path> {
        self.paths[index].as_deref()
    }

    pub fn position_of(&self, index: usize) -> usize {
        self.positions[index]
    }

    pub fn items_in(&self, file: &Path) -> &[usize] {
        self.files.get(file).map_or(&[], Vec::as_slice)
    }

    /// Whether any item comes from this file.
    pub fn has_file(&self, file: &Path) -> bool {
        self.files.contains_key(file)
    }

    /// The names in a directory that lead to items, if there are any.
    pub fn names_in(&self, directory: &Path) -> Option<&BTreeSet<OsString>> {
        self.directories.get(directory)
    }

    /// The directories of the packages that hold a file, innermost first.
    pub fn packages_above<'p>(&self, file: &'p Path) -> impl Iterator<Item = &'p Path> {
        let above = file.ancestors().skip(1);
        above.filter(|directory| self.packages.contains(*directory))
    }

    /// The directory of the innermost package that holds an item.
    pub fn home_of(&self, index: usize) -> &Path {
        match self.file_of(index) {
            Some(file) if self.packages.len() > 1 => {
                self.packages_above(file).next().unwrap_or(self.root())
            }
            _ => self.root(),
        }
    }

    /// The disk, if the package's directory is known.
    pub fn stored(&self) -> Option<&StoredPackage<'a>> {
        if self.host.fallback == DiskFallback::Nothing {
            return None;
        }
        Some(&self.stored)
    }

    /// A file's documents as the disk has them, if the package's directory is known.
    pub fn stored_documents(&self, file: &Path) -> Option<Documents> {
        self.stored()?.disk.documents_at(file)
    }
}
