//! Finding a kustomization file, and telling what its entries are.

use std::path::Path;

use crate::files::{Files, Resolved};
use crate::yaml::Node;

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

pub fn is_file_name(path: impl AsRef<Path>) -> bool {
    path.as_ref()
        .file_name()
        .is_some_and(|name| FILE_NAMES.iter().any(|known| name == *known))
}

/// The kustomization files of a directory, each with its name there.
pub(super) fn candidates<'a>(
    files: &'a Files,
    directory: &'a Path,
) -> impl Iterator<Item = (&'static str, Resolved)> + 'a {
    FILE_NAMES
        .into_iter()
        .filter_map(|name| Some((name, files.tree.resolve(&directory.join(name)).ok()?)))
        .filter(|(_, file)| !file.is_directory())
}

/// The kustomization file of a directory, if it has one.
pub fn find_file(files: &Files, directory: &Path) -> Option<Resolved> {
    candidates(files, directory).next().map(|(_, file)| file)
}

/// A field as kustomize reads it: in any letter case, and of several the last in byte order.
pub(super) fn field<'a>(mapping: &'a Node, name: &str) -> &'a Node {
    let entries = mapping.entries().iter();
    let spellings = entries.filter(|entry| entry.key.eq_ignore_ascii_case(name));
    match spellings.max_by_key(|entry| &entry.key) {
        Some(entry) => &entry.value,
        None => &mapping[name],
    }
}

/// Whether kustomize may take a path for a URL.
pub(super) fn is_remote(path: &str) -> bool {
    path.contains([':', '?']) || path.starts_with("github.com/")
}

/// Whether an entry that may be either is YAML text, not a path.
pub(super) fn is_inline(entry: &Node) -> bool {
    entry.text().contains(['\n', '{']) || entry.text().contains(": ")
}
