//! The files that a root is built from, found without building it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::found::Found;
use super::not_followed::{Form, NotFollowed};
use super::root::Root;
use super::workspace::Workspace;
use crate::kustomize::EdgeTarget;

#[derive(Default)]
pub struct Inputs {
    /// Files, and directories whose own files are read.
    paths: FxHashSet<PathBuf>,
    kustomizations: FxHashSet<PathBuf>,
    /// Directories of which anything may be read, as Helm does.
    trees: Vec<PathBuf>,
}

impl Inputs {
    pub fn of<'a>(workspace: &Workspace, roots: impl IntoIterator<Item = &'a Found>) -> Self {
        let mut inputs = Self::default();
        for found in roots {
            inputs.add_root(workspace, found);
        }
        inputs
    }

    fn add_root(&mut self, workspace: &Workspace, found: &Found) {
        match &found.root {
            Root::Kustomization(directory) => self.add_kustomization(workspace, directory),
            Root::Files(paths) => self.paths.extend(paths.iter().cloned()),
        }
        for input in found.generators.iter().flat_map(|it| it.inputs(workspace)) {
            if input.is_directory() && workspace.graph.listing(&input.path).is_some() {
                self.add_kustomization(workspace, &input.path);
            } else {
                self.paths.insert(input.path);
            }
        }
    }

    /// The files, and the directories below which files may be read.
    pub fn all(&self) -> impl Iterator<Item = &PathBuf> {
        self.paths.iter().chain(&self.trees)
    }

    /// Leaves out the charts that a kustomization of these roots renders, and what they read
    /// as it is.
    pub(super) fn drop_rendered(
        workspace: &Workspace,
        roots: &[Found],
        sources: &mut BTreeSet<NotFollowed>,
    ) {
        if !sources.is_empty() {
            let inputs = Self::of(workspace, roots.iter().filter(|it| it.holds_policies()));
            sources.retain(|it| match it.form {
                Form::Chart => !inputs.trees.iter().any(|tree| it.path.starts_with(tree)),
                Form::Template => !inputs.include(&it.path),
                _ => true,
            });
        }
    }

    /// Whether a resolved file is among them.
    pub fn include(&self, file: &Path) -> bool {
        file.ancestors().take(2).any(|it| self.paths.contains(it))
            || self.trees.iter().any(|tree| file.starts_with(tree))
    }

    /// Whether any of them is a resolved path, or lies below it.
    pub fn reach_into(&self, path: &Path) -> bool {
        self.include(path) || self.paths.iter().any(|own| own.starts_with(path))
    }

    /// Whether a file, or the kustomization of a directory, is among them.
    pub fn have_part(&self, path: &Path) -> bool {
        self.paths.contains(path) || self.kustomizations.contains(path)
    }

    /// The names under each `secretGenerator` among them.
    pub fn generated_secrets(&self, workspace: &Workspace) -> Vec<String> {
        let mut names = Vec::new();
        for listing in self
            .kustomizations
            .iter()
            .flat_map(|it| workspace.graph.listing(it))
        {
            let entries = listing.document["secretGenerator"].items().iter();
            names.extend(entries.map(|entry| entry["name"].text().to_string()));
        }
        names
    }

    pub fn union<'a>(all: impl IntoIterator<Item = &'a Inputs>) -> Self {
        let mut union = Self::default();
        for inputs in all {
            union.paths.extend(inputs.paths.iter().cloned());
            union.trees.extend(inputs.trees.iter().cloned());
        }
        union
    }

    fn add_kustomization(&mut self, workspace: &Workspace, directory: &Path) {
        for listing in workspace.graph.with_all_parts(directory) {
            if !self.kustomizations.insert(listing.directory.clone()) {
                continue;
            }
            self.paths.insert(listing.file.clone());
            for edge in &listing.edges {
                if let EdgeTarget::File(file) = &edge.target {
                    self.paths.insert(file.path.clone());
                }
            }
            let others = workspace.graph.auxiliary_files(&listing);
            self.paths.extend(others.into_iter().map(|file| file.path));
            if !listing.document["helmCharts"].is_empty() {
                let home = listing.document["helmGlobals"]["chartHome"].non_empty();
                let home = listing
                    .directory
                    .join(home.map_or("charts", |it| it.text()));
                let home = workspace.engine.files.tree.resolve(&home);
                self.trees.extend(home.map(|it| it.path));
            }
        }
    }
}
