//! Two versions of a repository, loaded and paired build by build.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::builds::{BuildVersion, Builds, Change, pair_builds};
use super::not_compared::{Trees, name_of};
use crate::diagnostic::Report;
use crate::files::{self, Resolved};
use crate::project::{self, Found, Inputs, NotFollowed, Root, Workspace};
use crate::work;
use crate::yaml::Node;

/// One version. All paths between the two are from their tops.
struct RepositoryVersion<'a> {
    workspace: &'a Workspace<'a>,
    top: &'a Path,
    /// The roots that hold policies, and what each is built from.
    found: Vec<Found>,
    inputs: Vec<Inputs>,
    not_followed: BTreeSet<NotFollowed>,
    report: Report,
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
    let chosen = &old.roots_around(paths) | &new.roots_around(paths);
    let unread = &old.unread_files(paths) | &new.unread_files(paths);
    old.keep(&chosen);
    new.keep(&chosen);
    let (mut before, mut after) = work::both(true, || old.load(&new), || new.load(&old));
    let trees = Trees {
        workspace: new.workspace,
        tops: [old.top, new.top],
    };
    let not_followed = &old.not_followed | &new.not_followed;
    if before.is_empty() && after.is_empty() && not_followed.is_empty() && !new.report.has_errors()
    {
        report.push(project::no_policy(&not_followed));
    }
    let mut broken_builds = Vec::new();
    after.retain(|path, build| {
        let codes = |it: &BuildVersion| Vec::from_iter(it.report.iter().map(|error| error.code));
        let is_as_broken = build.objects.is_none()
            && before.get(path).is_some_and(|it| codes(it) == codes(build))
            && ![&old, &new]
                .iter()
                .any(|side| side.has_changed_input(path, &trees));
        if is_as_broken {
            before.remove(path);
            broken_builds.push(name_of(path));
        }
        !is_as_broken
    });
    // What is wrong with the old side cannot be mended, and the change may be what mends it.
    report.append(new.report.clone());
    for build in after.values() {
        report.append(build.report.clone());
    }
    let unread = Vec::from_iter(unread);
    let differences = work::map(&unread, work::MANY, |path| trees.differs(path));
    let changed = Vec::from_iter(
        unread
            .iter()
            .zip(differences)
            .filter(|it| it.1)
            .map(|it| it.0),
    );
    let mut strays = Vec::new();
    for path in &changed {
        strays.extend([&old, &new].iter().flat_map(|side| side.objects_in(path)));
    }
    let (builds, mut doubts) = pair_builds(before, after);
    doubts.extend(trees.doubts(&not_followed, paths, &changed));
    doubts.extend(trees.changed_exports());
    Change {
        builds,
        strays,
        doubts,
        broken_builds,
    }
}

impl<'a> RepositoryVersion<'a> {
    fn find((workspace, top): (&'a Workspace<'a>, &'a Path)) -> Self {
        let mut report = Report::default();
        let (mut found, mut not_followed) =
            project::discover_all(workspace, &[Resolved::directory(top)], &mut report);
        Inputs::drop_rendered(workspace, &found, &mut not_followed);
        let from_top = |it: NotFollowed| NotFollowed {
            path: files::relative(top, &it.path),
            ..it
        };
        found.retain(Found::holds_policies);
        let inputs = work::map(&found, work::MANY, |it| Inputs::of(workspace, [it]));
        Self {
            workspace,
            top,
            found,
            inputs,
            not_followed: not_followed.into_iter().map(from_top).collect(),
            report,
        }
    }

    fn path_of(&self, found: &Found) -> PathBuf {
        files::relative(self.top, found.root.path())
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
        for (found, inputs) in self.found.iter().zip(&self.inputs) {
            if self.path_of(found) == root {
                let within = inputs.all().filter_map(|it| it.strip_prefix(self.top).ok());
                paths.extend(within.map(PathBuf::from));
            }
        }
        let mut files = paths.iter().flat_map(|path| trees.files_below(path));
        files.any(|file| trees.differs(&file))
    }

    fn roots_around(&self, paths: &[PathBuf]) -> BTreeSet<PathBuf> {
        let mut roots = BTreeSet::new();
        for (found, inputs) in self.found.iter().zip(&self.inputs) {
            if paths.iter().any(|it| inputs.reach_into(&self.top.join(it))) {
                roots.insert(self.path_of(found));
            }
        }
        roots
    }

    /// The YAML files below the paths that no build reads.
    fn unread_files(&self, paths: &[PathBuf]) -> BTreeSet<PathBuf> {
        let mut unread = Vec::new();
        for path in paths.iter().filter_map(|path| self.resolve(path)) {
            unread.extend(files::files_below(&path.path, &mut Report::default()));
        }
        let inputs = Inputs::union(&self.inputs);
        unread.retain(|file| {
            files::has_yaml_extension(file)
                && !inputs.include(file)
                && !self.workspace.settings.excludes(file)
        });
        unread
            .iter()
            .map(|it| files::relative(self.top, it))
            .collect()
    }

    fn keep(&mut self, roots: &BTreeSet<PathBuf>) {
        let all = std::mem::take(&mut self.found)
            .into_iter()
            .zip(std::mem::take(&mut self.inputs));
        (self.found, self.inputs) = all
            .filter(|(it, _)| roots.contains(&self.path_of(it)))
            .unzip();
    }

    fn load(&self, other: &RepositoryVersion) -> Builds {
        let own = BTreeSet::from_iter(self.found.iter().map(|found| self.path_of(found)));
        let mut theirs = Vec::from_iter(other.found.iter().map(|found| other.path_of(found)));
        theirs.retain(|path| !own.contains(path));
        let mut builds = Builds::new();
        for build in project::load_all(self.workspace, &self.found, project::load) {
            let (root, path) = (build.root(), self.path_of(&build.found));
            let position = self.found.partition_point(|found| found.root < *root);
            let mut parts = theirs.clone();
            parts.retain(|part| self.inputs[position].have_part(&self.top.join(part)));
            let is_on_other_side = match (other.resolve(&path), root) {
                (Some(found), Root::Kustomization(_)) => {
                    other.workspace.graph.listing(&found.path).is_some()
                }
                (found, _) => found.is_some(),
            };
            let version = BuildVersion {
                objects: (!build.has_failed()).then_some(build.objects),
                report: build.report,
                parts,
                is_on_other_side,
            };
            builds.insert(path, version);
        }
        builds
    }
}
