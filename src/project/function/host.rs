//! Working out from a ResourceList where its package is, and what may be read from there.

use std::path::{Path, PathBuf};

use super::list::ResourceList;
use super::stored::StoredPackage;
use crate::files;
use crate::project::Start;
use crate::project::kpt::bookkeeping;
use crate::project::original::recover_selectors;
use crate::yaml::Node;

/// The root of a package whose directory is unknown.
const STAND_IN_ROOT: &str = "/package";

/// Which files may come from disk.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum DiskFallback {
    /// No file, as the package's directory is unknown. That is so in a container.
    Nothing,
    /// The files that kpt never makes items of. A function or a selector has removed any other.
    Ignored,
    /// Every file, as the host is not kpt and the items are only some of the files.
    Everything,
}

pub(super) struct FunctionHost<'a> {
    /// The directory of the package whose pipeline is running, or a stand-in for it.
    pub root: PathBuf,
    pub fallback: DiskFallback,
    /// The package's directory as `kpt fn render` names it. In a container it does not exist.
    named_root: Option<&'a Path>,
    /// Whether the function has `selectors` or `exclude`. A package is never empty without them.
    pub has_selectors: bool,
}

impl<'a> FunctionHost<'a> {
    pub fn of(list: &ResourceList<'a>, stored: &StoredPackage, start: Start) -> Self {
        let objects: Vec<&Node> = list.items.iter().chain([list.config]).collect();
        let named_root = objects
            .iter()
            .filter_map(|object| bookkeeping::package_path(object))
            .min_by_key(|path| path.as_os_str().len());
        let has_selectors =
            list.items.is_empty() || list.items.iter().any(bookkeeping::is_selected);
        let host = |root: &Path, fallback| Self {
            root: root.into(),
            fallback,
            named_root,
            has_selectors,
        };
        let here = start.directory();
        match named_root {
            Some(named) => {
                if let Some(root) = find_package(named, &objects, stored) {
                    return host(&root, DiskFallback::Ignored);
                }
            }
            None if !objects.into_iter().any(bookkeeping::is_from_kpt) => {
                return host(here, DiskFallback::Everything);
            }
            None if are_generators_in(here, list.items, stored) => {
                return host(here, DiskFallback::Ignored);
            }
            None => {}
        }
        match start {
            Start::Chosen(directory) => host(directory, DiskFallback::Ignored),
            Start::WorkingDirectory(_) => host(Path::new(STAND_IN_ROOT), DiskFallback::Nothing),
        }
    }

    /// The absolute path of an item's file.
    pub fn file_of(&self, item: &Node) -> Option<PathBuf> {
        let mut file = self.root.clone();
        if let Some(named_root) = self.named_root
            && let Some(package) = bookkeeping::package_path(item)
            && let Ok(subpackage) = package.strip_prefix(named_root)
        {
            file.push(subpackage);
        }
        file.push(bookkeeping::path(item)?);
        Some(files::normalize(&file))
    }
}

/// The resolved directory that kpt named, if the package is there. A container may have another
/// directory of that name, as our image has an empty `/work`.
fn find_package(named: &Path, objects: &[&Node], stored: &StoredPackage) -> Option<PathBuf> {
    let root = stored.disk.tree.resolve(named).ok()?.path;
    let paths = objects.iter().filter_map(|each| bookkeeping::path(each));
    let mut telltales = paths.chain(["Kptfile"]);
    let is_there = telltales.any(|path| stored.exists(&root.join(path)));
    is_there.then_some(root)
}

/// `kpt fn eval` does not say where the package is. It is where its generators are, unchanged.
fn are_generators_in(directory: &Path, items: &[Node], stored: &StoredPackage) -> bool {
    let generators: Vec<&Node> = items.iter().filter(|item| item.is_generator()).collect();
    let is_there = |generator: &&Node| is_stored_in(directory, generator, stored);
    !generators.is_empty() && generators.iter().all(is_there)
}

fn is_stored_in(directory: &Path, generator: &Node, stored: &StoredPackage) -> bool {
    let Some(path) = bookkeeping::path(generator) else {
        return false;
    };
    let Some(original) = stored.generator(&directory.join(path), generator.name()) else {
        return false;
    };
    bookkeeping::strip(&original) == recover_selectors(&bookkeeping::strip(generator), &original)
}
