//! What a kustomization refers to, whatever else is in it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::file;
use crate::diagnostic::{Report, Span};
use crate::files::Files;
use crate::yaml::{self, Node};

/// The configuration of a generator, transformer or validator.
pub struct Listed {
    pub config: Node,
    /// The file that holds it; `None` if it stands in the kustomization itself.
    pub file: Option<PathBuf>,
}

/// The entries of a kustomization that name a file or a directory of objects.
pub fn listed_paths(kustomization: &Node) -> impl Iterator<Item = &Node> {
    entries(
        kustomization,
        &[
            "resources",
            "bases",
            "components",
            "generators",
            "transformers",
        ],
    )
    .filter(|entry| !file::is_inline(entry))
}

fn entries<'a>(kustomization: &'a Node, fields: &'a [&str]) -> impl Iterator<Item = &'a Node> {
    fields.iter().flat_map(|field| kustomization[field].items())
}

/// A resolved directory, and the local directories that its kustomization builds on, however indirectly.
pub fn with_bases(files: &Files, directory: &Path) -> BTreeSet<PathBuf> {
    with_all_bases(files, vec![directory.into()])
}

pub fn with_all_bases(files: &Files, mut pending: Vec<PathBuf>) -> BTreeSet<PathBuf> {
    let mut found = BTreeSet::new();
    while let Some(directory) = pending.pop() {
        if let Some(kustomization) =
            file::document(files, &directory).filter(|_| found.insert(directory.clone()))
        {
            let targets = listed_paths(&kustomization)
                .filter_map(|entry| files.tree.resolve(&directory.join(entry.text())).ok());
            pending.extend(
                targets
                    .filter(|target| target.is_directory())
                    .map(|target| target.path),
            );
        }
    }
    found
}

/// The plugin configurations that a directory's kustomization lists. What cannot be read goes into `report`.
pub fn listed_configs(files: &Files, directory: &Path, report: &mut Report) -> Vec<Listed> {
    let documents =
        file::find_file(files, directory).and_then(|file| files.documents(&file, Span::NONE).ok());
    let Some(kustomization) = documents.as_ref().and_then(|documents| documents.first()) else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for entry in entries(kustomization, &["generators", "transformers", "validators"]) {
        // A directory stands for the configurations that it builds.
        let Some(nested) = add(files, directory, entry, &mut found, report) else {
            continue;
        };
        for base in with_bases(files, &nested) {
            let kustomization = file::document(files, &base).unwrap_or_default();
            entries(&kustomization, &["resources", "bases"])
                .for_each(|entry| drop(add(files, &base, entry, &mut found, report)));
        }
    }
    found
}

/// Adds the configurations of an entry. If it names a directory, returns that instead.
fn add(
    files: &Files,
    directory: &Path,
    entry: &Node,
    found: &mut Vec<Listed>,
    report: &mut Report,
) -> Option<PathBuf> {
    if file::is_inline(entry) {
        found.extend(
            report
                .accept(yaml::parse_embedded(entry))?
                .into_iter()
                .map(|config| Listed { config, file: None }),
        );
    } else if !file::is_remote(entry.text()) {
        let target = report.accept(files.resolve(directory, entry.text(), entry.span))?;
        if target.is_directory() {
            return Some(target.path);
        }
        let configs = report.accept(files.documents(&target, entry.span))?;
        found.extend(configs.iter().map(|config| Listed {
            config: config.clone(),
            file: Some(target.path.clone()),
        }));
    }
    None
}
