//! A kpt package as a tree of files, made from the items, so that earlier functions count and no disk is needed.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::{fs, io};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustc_hash::{FxHashMap, FxHashSet};

use super::list::ResourceList;
use crate::diagnostic::{Result, Sources, Span, or_list};
use crate::files::{self, Documents, EntryKind, Files, Mirror, Mirrored, Resolved, Tree};
use crate::kpt::sources::{as_sources, text_as_sources, text_of};
use crate::kpt::{bookkeeping, marks};
use crate::project::Start;
use crate::project::original::recover_selectors;
use crate::yaml::Node;

/// Which files may come from disk.
#[derive(Clone, Copy, PartialEq)]
enum Fallback {
    /// The package's directory is unknown, as in a container.
    Nothing,
    /// Those that kpt leaves out of the items. Any other is missing because a function or a selector removed it.
    Ignored,
    /// The host is not kpt, so the items are only some of the files.
    Everything,
}

pub(super) struct Package<'a> {
    items: &'a [Node],
    disk: &'a Files<'a>,
    fallback: Fallback,
    /// The directory of the package whose pipeline is running. All paths here are absolute.
    pub root: PathBuf,
    /// The file of each item.
    pub paths: Vec<Option<PathBuf>>,
    /// The items of each file, in order.
    pub files: FxHashMap<PathBuf, Vec<usize>>,
    directories: FxHashMap<PathBuf, BTreeSet<OsString>>,
    /// The root and its subpackages, with their `.krmignore`.
    packages: FxHashMap<PathBuf, OnceLock<Gitignore>>,
    /// The items that have been read as manifests, placements or patches.
    pub used: Mutex<FxHashSet<usize>>,
    mirror: Mirror,
}

impl<'a> Package<'a> {
    pub fn new(list: &ResourceList<'a>, disk: &'a Files<'a>, start: Start) -> Self {
        fn host_directory(item: &Node) -> Option<&Path> {
            item.annotations()
                .get(bookkeeping::PACKAGE_PATH)
                .map(|path| Path::new(path.text()))
        }
        let host_root = list
            .items
            .iter()
            .chain([list.config])
            .filter_map(host_directory)
            .min_by_key(|path| path.as_os_str().len());
        let (root, fallback) = locate_root(list, host_root, disk, start);
        let path_of = |item: &Node| {
            let subpackage = host_directory(item)
                .zip(host_root)
                .and_then(|(own, root)| own.strip_prefix(root).ok());
            Some(files::normalize(
                &root
                    .join(subpackage.unwrap_or(Path::new("")))
                    .join(bookkeeping::path(item)?),
            ))
        };
        let paths: Vec<_> = list.items.iter().map(path_of).collect();
        let (files, directories, used) = Default::default();
        let packages = FxHashMap::from_iter([(root.clone(), OnceLock::new())]);
        let mut package = Self {
            items: list.items,
            disk,
            fallback,
            root,
            paths: Vec::new(),
            files,
            directories,
            packages,
            used,
            mirror: Mirror::default(),
        };
        for (index, path) in paths.iter().enumerate() {
            path.iter().for_each(|path| package.add(path, index));
        }
        package.files.values_mut().for_each(|indexes| {
            indexes.sort_by_cached_key(|&index| bookkeeping::index(&list.items[index]))
        });
        Self { paths, ..package }
    }

    fn add(&mut self, file: &Path, index: usize) {
        self.files.entry(file.into()).or_default().push(index);
        for (child, parent) in file.ancestors().zip(file.ancestors().skip(1)) {
            let name = child.file_name().unwrap_or_default();
            if name == "Kptfile" {
                self.packages.entry(parent.into()).or_default();
            }
            if !self
                .directories
                .entry(parent.into())
                .or_default()
                .insert(name.into())
            {
                break;
            }
        }
    }

    /// The directory of the innermost package that holds an item.
    pub fn home_of(&self, index: usize) -> &Path {
        let mut above = self.paths[index]
            .iter()
            .filter(|_| self.packages.len() > 1)
            .flat_map(|file| file.ancestors().skip(1));
        above
            .find(|directory| self.packages.contains_key(*directory))
            .unwrap_or(&self.root)
    }

    pub fn has_disk(&self) -> bool {
        self.fallback != Fallback::Nothing
    }

    /// Whether the disk has something here; `None` if that cannot be known.
    pub fn is_on_disk(&self, path: &Path) -> Option<bool> {
        self.has_disk()
            .then(|| self.disk.tree.resolve(path).is_ok())
    }

    /// A file's documents as the disk has them, if the package's directory is known.
    pub fn stored(&self, file: &Path) -> Option<Documents> {
        self.has_disk()
            .then(|| documents_on_disk(self.disk, file))
            .flatten()
    }

    /// A generator without kpt's bookkeeping, and with its selectors as its file spells them, if that can be read.
    pub fn as_written(&self, generator: &Node, file: Option<&Path>) -> Node {
        let received = bookkeeping::strip(generator);
        let documents = file.and_then(|file| self.stored(file)).unwrap_or_default();
        let original = documents
            .iter()
            .find(|each| each.is_generator() && each.name() == received.name());
        original.map_or_else(
            || received.clone(),
            |original| recover_selectors(&received, original),
        )
    }

    /// Whether a file that is not among the items may be read from disk.
    fn may_come_from_disk(&self, file: &Path) -> bool {
        let is_yaml_or_json = files::has_yaml_extension(file)
            || file
                .extension()
                .is_some_and(|extension| extension == "json");
        let is_ignored = |directory: &Path| {
            let patterns = self
                .packages
                .get(directory)
                .map(|patterns| patterns.get_or_init(|| read_ignore_file(directory)));
            patterns
                .zip(file.strip_prefix(directory).ok())
                .is_some_and(|(patterns, within)| ignores(patterns, within))
        };
        match self.fallback {
            Fallback::Nothing => false,
            Fallback::Ignored => {
                !is_yaml_or_json
                    || !file.starts_with(&self.root)
                    || file.ancestors().skip(1).any(is_ignored)
            }
            Fallback::Everything => true,
        }
    }

    /// A file's items as the user wrote them. Our own output is never a source, and nor is kpt's.
    fn sources_in(&self, file: &Path) -> impl Iterator<Item = (usize, Node)> {
        let is_source = |item: &Node| {
            marks::owner(item).is_none()
                && !(item.is_a("", "ConfigMap") && item.name() == "kptfile.kpt.dev")
        };
        let indexes = self
            .files
            .get(file)
            .into_iter()
            .flatten()
            .filter(move |&&index| is_source(&self.items[index]));
        indexes.map(|&index| (index, bookkeeping::strip(&self.items[index])))
    }
}

impl Mirrored for Package<'_> {
    fn changed_text(&self, file: &Resolved) -> Option<String> {
        if !self.files.contains_key(&file.path) {
            return text_as_sources(self.disk, file);
        }
        let items: Vec<Node> = self.sources_in(&file.path).map(|(_, item)| item).collect();
        match self.stored(&file.path) {
            // A file that no function has changed is copied, as its text may go into a ConfigMap.
            Some(documents) if *documents == *items => None,
            _ => Some(text_of(&items)),
        }
    }
}

fn documents_on_disk(disk: &Files, path: &Path) -> Option<Documents> {
    let file = disk
        .tree
        .resolve(path)
        .ok()
        .filter(|file| file.kind == EntryKind::File)?;
    disk.documents(&file, Span::NONE).ok()
}

fn read_ignore_file(package: &Path) -> Gitignore {
    let mut builder = GitignoreBuilder::new("");
    for line in fs::read_to_string(package.join(".krmignore"))
        .unwrap_or_default()
        .lines()
    {
        // kpt has accepted the file, so a pattern that is refused here is just skipped.
        builder.add_line(None, line.trim()).ok();
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

/// Unlike git, kpt tries each pattern from every directory, and never looks inside one that it ignores.
fn ignores(patterns: &Gitignore, file: &Path) -> bool {
    let tails = |path: &Path| {
        (0..path.iter().count())
            .map(|skipped| path.iter().skip(skipped).collect::<PathBuf>())
            .collect::<Vec<_>>()
    };
    file.ancestors().any(|path| {
        tails(path)
            .iter()
            .any(|tail| patterns.matched(tail, path != file).is_ignore())
    })
}

/// The package's directory, or a stand-in for it, and what may be read from there.
fn locate_root(
    list: &ResourceList,
    host_root: Option<&Path>,
    disk: &Files,
    start: Start,
) -> (PathBuf, Fallback) {
    let is_from_kpt = |item: &Node| {
        item.object_kind() == "Kptfile"
            || item
                .annotations()
                .get(bookkeeping::SEQUENCE_INDENT)
                .is_some()
    };
    if host_root.is_none() && !list.items.iter().any(is_from_kpt) {
        return (start.directory().into(), Fallback::Everything);
    }
    // `kpt fn eval` does not say where the package is. It is here if its generators are here, unchanged.
    let is_here = |item: &Node| {
        let documents = bookkeeping::path(item)
            .and_then(|path| documents_on_disk(disk, &start.directory().join(path)));
        documents.is_some_and(|documents| {
            documents.iter().any(|document| {
                bookkeeping::strip(document)
                    == recover_selectors(&bookkeeping::strip(item), document)
            })
        })
    };
    let mut generators = list
        .items
        .iter()
        .filter(|item| item.is_generator())
        .peekable();
    match host_root.and_then(|root| disk.tree.resolve(root).ok()) {
        Some(root) => (root.path, Fallback::Ignored),
        None if matches!(start, Start::Chosen(_))
            || (host_root.is_none() && generators.peek().is_some() && generators.all(is_here)) =>
        {
            (start.directory().into(), Fallback::Ignored)
        }
        None => ("/package".into(), Fallback::Nothing),
    }
}

impl Tree for Package<'_> {
    fn resolve(&self, path: &Path) -> io::Result<Resolved> {
        let path = files::normalize(path);
        if self.files.contains_key(&path) {
            return Ok(Resolved::file(path));
        }
        if self.directories.contains_key(&path) {
            return Ok(Resolved::directory(path));
        }
        if !self.has_disk() {
            return Err(io::Error::other(
                "it is not among the items. If it is in `.krmignore`, take it out and give it an apiVersion, a kind and \
                 a name, or pass the package's directory to the function with `-C DIR`",
            ));
        }
        let found = self.disk.tree.resolve(&path)?;
        if found.is_directory()
            || self.files.contains_key(&found.path)
            || self.may_come_from_disk(&found.path)
        {
            return Ok(found);
        }
        Err(io::Error::other(
            "it is not among the items: it is empty, or an earlier function or `selectors` left it out",
        ))
    }

    fn list(&self, directory: &Path) -> io::Result<Vec<OsString>> {
        let mut names = self.directories.get(directory).cloned().unwrap_or_default();
        let on_disk = if self.has_disk() {
            self.disk.tree.list(directory).unwrap_or_default()
        } else {
            Vec::new()
        };
        for name in on_disk {
            if !names.contains(&name) && self.resolve(&directory.join(&name)).is_ok() {
                names.insert(name);
            }
        }
        Ok(Vec::from_iter(names))
    }

    fn load(&self, file: &Resolved, sources: &Sources) -> Result<Vec<Node>> {
        if !self.files.contains_key(&file.path) {
            return Ok(as_sources(&self.disk.tree.load(file, sources)?));
        }
        let (indexes, documents): (Vec<_>, _) = self.sources_in(&file.path).unzip();
        self.used.lock().expect("no thread panics").extend(indexes);
        Ok(documents)
    }

    fn omissions(&self, directory: &Path) -> Option<(String, &'static str)> {
        if !self.has_disk() {
            // A container has no way to be told of the directory.
            let is_eval = self
                .items
                .iter()
                .all(|item| item.annotations().get(bookkeeping::PACKAGE_PATH).is_none());
            return is_eval.then(|| {
                (
                    "any file that `.krmignore` names".into(),
                    "pass the package's directory to the function with `-C DIR`",
                )
            });
        }
        let is_left_out = |name: &&str| {
            let file = directory.join(name);
            files::has_yaml_extension(name)
                && self.resolve(&file).is_err()
                && self
                    .stored(&file)
                    .is_some_and(|documents| !documents.is_empty())
        };
        let names = self.disk.tree.list(directory).ok()?;
        let left_out: Vec<&str> = names
            .iter()
            .filter_map(|name| name.to_str())
            .filter(is_left_out)
            .collect();
        (!left_out.is_empty()).then(|| {
            (
                or_list(&left_out),
                "an earlier function or `selectors` left that out of the items",
            )
        })
    }

    fn on_disk(&self, directory: &Path) -> Result<PathBuf> {
        if self.fallback == Fallback::Everything {
            return self.disk.tree.on_disk(directory);
        }
        self.mirror.directory(self, directory)
    }
}
