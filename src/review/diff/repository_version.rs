//! One version of a repository: its roots, what they read, and their builds.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::builds::{BuildVersion, Builds};
use super::not_compared::Trees;
use crate::api::kube::object::exported_objects;
use crate::diagnostic::Report;
use crate::files::{self, Resolved};
use crate::kustomize::EdgeTarget;
use crate::project::{self, Discovery, Found, Inputs, NotFollowed, Root, Supplier, Workspace};
use crate::work;
use crate::yaml::Node;

/// One version. All paths between the two are from their tops.
pub(super) struct RepositoryVersion<'a> {
    pub workspace: &'a Workspace<'a>,
    pub top: &'a Path,
    discovery: Arc<Discovery>,
    /// The roots that are compared, and those that may only supply something to them.
    roots: BTreeMap<PathBuf, RootFiles>,
    pub report: Report,
}

struct RootFiles {
    found: Found,
    inputs: Inputs,
}

impl<'a> RepositoryVersion<'a> {
    pub fn find((workspace, top): (&'a Workspace<'a>, &'a Path)) -> Self {
        let mut report = Report::default();
        let discovery = project::discover_all(workspace, &[Resolved::directory(top)], &mut report);
        let mut found = project::may_supply(workspace, &discovery);
        found.extend(discovery.found.iter().filter(|it| it.is_reviewed()));
        let roots = work::map(&found, work::MANY, |&found| {
            let (inputs, found) = (Inputs::of(workspace, [found]), found.clone());
            (
                files::relative(top, found.root.path()),
                RootFiles { found, inputs },
            )
        });
        Self {
            workspace,
            top,
            discovery,
            roots: roots.into_iter().collect(),
            report,
        }
    }

    /// Adds what is a root on the other side, but has lost a part or does not parse on this one.
    /// It would otherwise seem removed.
    pub fn add_broken_roots_of(&mut self, other: &RepositoryVersion) {
        for path in other.roots.keys() {
            let is_new = !self
                .roots
                .get(path)
                .is_some_and(|it| it.found.is_reviewed());
            let Some(own) = self.resolve(path).filter(|_| is_new) else {
                continue;
            };
            if self.is_broken(&own) && !self.has_part(path) {
                let mut found = Found::new(match own.is_directory() {
                    true => Root::Kustomization(own.path),
                    false => Root::Files(vec![own.path]),
                });
                found.has_unreadable_parts = true;
                let inputs = Inputs::of(self.workspace, [&found]);
                self.roots.insert(path.clone(), RootFiles { found, inputs });
            }
        }
    }

    fn is_broken(&self, root: &Resolved) -> bool {
        let is_unreadable = |file: &Resolved| self.workspace.engine.files.export(file).is_err();
        if !root.is_directory() {
            return is_unreadable(root);
        }
        self.workspace
            .graph
            .with_all_parts(&root.path)
            .iter()
            .any(|listing| {
                let mut edges = listing.edges.iter();
                listing.document.is_null()
                    || edges.any(|it| matches!(it.target, EdgeTarget::Missing(_)))
                    || listing.resource_files().any(is_unreadable)
            })
    }

    pub fn has_root(&self, path: &Path) -> bool {
        self.roots.contains_key(path)
    }

    /// Whether a root at another path takes in a file or a kustomization.
    pub fn has_part(&self, path: &Path) -> bool {
        let (part, mut roots) = (self.top.join(path), self.roots.iter());
        roots.any(|(own, root)| own != path && root.inputs.have_part(&part))
    }

    pub fn not_followed(&self) -> BTreeSet<NotFollowed> {
        let from_top = |it: &NotFollowed| NotFollowed {
            path: files::relative(self.top, &it.path),
            form: it.form,
        };
        self.discovery.not_followed.iter().map(from_top).collect()
    }

    fn resolve(&self, path: &Path) -> Option<Resolved> {
        let tree = self.workspace.engine.files.tree;
        tree.resolve(&self.top.join(path)).ok()
    }

    /// The documents of a file, with the items of its lists in their place.
    pub fn documents_in(&self, path: &Path) -> Vec<Node> {
        let file = self
            .resolve(path)
            .filter(|it| it.path.starts_with(self.top));
        let documents = file.and_then(|it| self.workspace.engine.files.export(&it).ok());
        let documents = documents.iter().flat_map(|all| all.iter());
        documents.cloned().flat_map(exported_objects).collect()
    }

    /// Whether any file differs that the build at a path reads, or that lies in its directory. One
    /// that fails may not have told all that it reads.
    pub fn has_changed_input(&self, root: &Path, trees: &Trees) -> bool {
        let mut paths = BTreeSet::from([root.to_path_buf()]);
        for input in self
            .roots
            .get(root)
            .into_iter()
            .flat_map(|it| it.inputs.all())
        {
            paths.extend(input.strip_prefix(self.top).map(PathBuf::from));
        }
        let mut files = paths.iter().flat_map(|path| trees.files_below(path));
        files.any(|file| trees.differs(&file))
    }

    /// The roots that read something below the paths. If that is the inventory, or a root that
    /// only supplies others, they are all roots.
    pub fn roots_around(&self, paths: &[PathBuf]) -> BTreeSet<PathBuf> {
        let paths = Vec::from_iter(paths.iter().map(|it| self.top.join(it)));
        let is_near = |root: &RootFiles| paths.iter().any(|it| root.inputs.reach_into(it));
        let bears_on_all = paths
            .iter()
            .any(|it| self.workspace.settings.describes_fleet(it))
            || self
                .roots
                .values()
                .any(|it| !it.found.is_reviewed() && is_near(it));
        let chosen = self
            .roots
            .iter()
            .filter(|(_, root)| bears_on_all || is_near(root));
        chosen.map(|(path, _)| path.clone()).collect()
    }

    /// The YAML files below the paths that no root reads. One that only the other side has a
    /// supplier for is compared as that.
    pub fn unread_files(&self, paths: &[PathBuf], other: &RepositoryVersion) -> BTreeSet<PathBuf> {
        let mut unread = Vec::new();
        for path in paths.iter().filter_map(|path| self.resolve(path)) {
            unread.extend(files::files_below(&path.path, &mut Report::default()));
        }
        let inputs = Inputs::union(self.roots.values().map(|it| &it.inputs));
        unread.retain(|file| {
            files::has_yaml_extension(file)
                && !inputs.include(file)
                && !self.workspace.settings.excludes(file)
                && !self.workspace.settings.describes_fleet(file)
        });
        let unread = unread.iter().map(|it| files::relative(self.top, it));
        unread.filter(|it| !other.roots.contains_key(it)).collect()
    }

    /// The kustomizations, patches and the like of the chosen builds that need another plugin.
    pub fn files_around_plugins(&self, chosen: &BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
        let (graph, mut found) = (&self.workspace.graph, Vec::new());
        for root in chosen.iter().filter_map(|path| self.roots.get(path)) {
            if root.found.holds_policies() && !root.found.other_plugins.is_empty() {
                for listing in graph.with_all_parts(root.found.root.path()) {
                    found.push(listing.file.clone());
                    found.extend(
                        graph
                            .auxiliary_files(&listing)
                            .into_iter()
                            .map(|it| it.path),
                    );
                }
            }
        }
        found
            .iter()
            .map(|it| files::relative(self.top, it))
            .collect()
    }

    pub fn load(
        &self,
        other: &RepositoryVersion,
        chosen: &BTreeSet<PathBuf>,
    ) -> (Builds, Vec<Supplier>) {
        let compared = |side: &'_ RepositoryVersion, path: &PathBuf| {
            side.roots
                .get(path)
                .is_some_and(|it| it.found.is_reviewed())
        };
        let (own, mut theirs): (Vec<_>, Vec<_>) = chosen.iter().partition(|it| compared(self, it));
        theirs.retain(|path| compared(other, path));
        let found = own.iter().map(|&path| &self.roots[path].found);
        let loaded = project::load_all(self.workspace, found, project::load);
        let suppliers = project::suppliers(self.workspace, self.top, &self.discovery, &loaded);
        let mut builds = Builds::new();
        for build in loaded {
            let (root, path) = (build.root(), files::relative(self.top, build.root().path()));
            let inputs = &self.roots[&path].inputs;
            let parts = theirs
                .iter()
                .filter(|part| inputs.have_part(&self.top.join(part)));
            let is_on_other_side = match (other.resolve(&path), root) {
                (Some(found), Root::Kustomization(_)) => {
                    other.workspace.graph.listing(&found.path).is_some()
                }
                (found, _) => found.is_some(),
            };
            let version = BuildVersion {
                hubs: self.workspace.settings.hubs_of(root),
                objects: (!build.has_failed()).then_some(build.objects),
                report: build.report,
                parts: parts.map(|&it| it.clone()).collect(),
                is_on_other_side,
            };
            builds.insert(path, version);
        }
        (builds, suppliers)
    }
}
