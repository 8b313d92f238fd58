//! Two versions of a repository, loaded and paired build by build.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::builds::{BuildVersion, Builds, Change, pair_builds};
use super::not_compared::{Trees, name_of};
use crate::diagnostic::Report;
use crate::files::{self, Resolved};
use crate::kustomize::EdgeTarget;
use crate::project::{self, Discovery, Found, Inputs, NotFollowed, Root, Supplier, Workspace};
use crate::work;
use crate::yaml::Node;

/// One version. All paths between the two are from their tops.
struct RepositoryVersion<'a> {
    workspace: &'a Workspace<'a>,
    top: &'a Path,
    discovery: Arc<Discovery>,
    /// The roots that are compared, and those that may only supply something to them.
    roots: BTreeMap<PathBuf, RootFiles>,
    report: Report,
}

struct RootFiles {
    found: Found,
    inputs: Inputs,
}

/// Compares the builds that lie below some paths, or read something there.
pub fn compare_repositories(
    [old, new]: [(&Workspace, &Path); 2],
    paths: &[PathBuf],
    report: &mut Report,
) -> Change {
    let (mut old, mut new) = work::both(
        true,
        || RepositoryVersion::find(old),
        || RepositoryVersion::find(new),
    );
    new.add_broken_roots_of(&old);
    old.add_broken_roots_of(&new);
    let chosen = &old.roots_around(paths) | &new.roots_around(paths);
    let ((mut before, old_suppliers), (mut after, mut new_suppliers)) =
        work::both(true, || old.load(&new, &chosen), || new.load(&old, &chosen));
    let trees = Trees {
        workspace: new.workspace,
        tops: [old.top, new.top],
    };
    let not_followed = &old.not_followed() | &new.not_followed();
    if before.is_empty() && after.is_empty() && not_followed.is_empty() && !new.report.has_errors()
    {
        report.push(project::no_policy(&not_followed));
    }
    // What is wrong with the old side cannot be mended, and the change may be what mends it.
    report.append(new.report.clone());
    let has_changed = |root: &Path| {
        [&old, &new]
            .iter()
            .any(|it| it.has_changed_input(root, &trees))
    };
    let mut change = Change::default();
    after.retain(|path, build| {
        let codes = |it: &BuildVersion| Vec::from_iter(it.report.iter().map(|error| error.code));
        if build.objects.is_some() {
            report.append(build.report.clone());
        } else if before.get(path).is_some_and(|it| codes(it) == codes(build)) && !has_changed(path)
        {
            before.remove(path);
            change.broken_builds.push(name_of(path));
            return false;
        } else {
            change.failures.append(build.report.clone());
        }
        true
    });

    // A directory that its kustomization no longer lists counts as not applied.
    new_suppliers.retain(|it| old.roots.contains_key(&it.path) || !old.has_part(&it.path));
    for supplier in new_suppliers
        .iter_mut()
        .filter(|it| !it.is_built && has_changed(&it.path))
    {
        // What it had is not gone for certain.
        let earlier = old_suppliers.iter().find(|it| it.path == supplier.path);
        supplier
            .objects
            .extend(earlier.into_iter().flat_map(|it| it.objects.clone()));
        change.strays.extend_from_slice(&supplier.objects);
    }
    let unread = Vec::from_iter(&old.unread_files(paths, &new) | &new.unread_files(paths, &old));
    let differences = work::map(&unread, work::MANY, |path| trees.differs(path));
    let changed = unread.iter().zip(differences).filter(|it| it.1);
    let changed = Vec::from_iter(changed.map(|it| it.0));
    for path in &changed {
        change
            .strays
            .extend([&old, &new].iter().flat_map(|side| side.objects_in(path)));
    }
    (change.builds, change.doubts) = pair_builds(before, after);
    change
        .doubts
        .extend(trees.doubts(&not_followed, paths, &changed));
    let steering = &old.files_around_plugins(&chosen) | &new.files_around_plugins(&chosen);
    for file in steering.iter().filter(|it| trees.differs(it)) {
        let file = file.display();
        let doubt = format!("`{file}` differs, and may change what another plugin makes.");
        change.doubts.push(doubt);
    }
    change.suppliers = [old_suppliers, new_suppliers];
    change
}

impl<'a> RepositoryVersion<'a> {
    fn find((workspace, top): (&'a Workspace<'a>, &'a Path)) -> Self {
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

    /// Adds the kustomizations that are roots on the other side, but have lost a part on this one.
    /// They would otherwise seem removed.
    fn add_broken_roots_of(&mut self, other: &RepositoryVersion) {
        for path in other.roots.keys() {
            let is_new = !self
                .roots
                .get(path)
                .is_some_and(|it| it.found.is_reviewed());
            let Some(directory) = self.resolve(path).filter(|it| is_new && it.is_directory())
            else {
                continue;
            };
            let listings = self.workspace.graph.with_all_parts(&directory.path);
            let mut edges = listings.iter().flat_map(|it| &it.edges);
            let is_broken = edges.any(|it| matches!(it.target, EdgeTarget::Missing(_)))
                || listings.iter().any(|it| it.document.is_null());
            if is_broken && !self.has_part(path) {
                let mut found = Found::new(Root::Kustomization(directory.path));
                found.has_unreadable_parts = true;
                let inputs = Inputs::of(self.workspace, [&found]);
                self.roots.insert(path.clone(), RootFiles { found, inputs });
            }
        }
    }

    /// Whether a root at another path takes in a file or a kustomization.
    fn has_part(&self, path: &Path) -> bool {
        let (part, mut roots) = (self.top.join(path), self.roots.iter());
        roots.any(|(own, root)| own != path && root.inputs.have_part(&part))
    }

    fn not_followed(&self) -> BTreeSet<NotFollowed> {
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

    fn objects_in(&self, path: &Path) -> Vec<Node> {
        let file = self
            .resolve(path)
            .filter(|it| it.path.starts_with(self.top));
        let documents = file.and_then(|it| self.workspace.engine.files.export(&it).ok());
        let documents = documents.iter().flat_map(|all| all.iter());
        documents.filter(|it| it.has_identity()).cloned().collect()
    }

    /// Whether any file differs that the build at a path reads, or that lies in its directory. One
    /// that fails may not have told all that it reads.
    fn has_changed_input(&self, root: &Path, trees: &Trees) -> bool {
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

    /// The roots that read something below the paths. Any may go by a supplier or the inventory.
    fn roots_around(&self, paths: &[PathBuf]) -> BTreeSet<PathBuf> {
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
    fn unread_files(&self, paths: &[PathBuf], other: &RepositoryVersion) -> BTreeSet<PathBuf> {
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
    fn files_around_plugins(&self, chosen: &BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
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

    fn load(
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
