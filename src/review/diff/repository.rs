//! Two versions of a repository, loaded and paired build by build.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::builds::{BuildVersion, Builds, Change, pair_builds};
use crate::diagnostic::Report;
use crate::files::{self, Resolved};
use crate::project::{self, Found, Inputs, Root, Workspace};
use crate::work;
use crate::yaml::Node;

/// One version. All paths between the two are from their tops.
struct RepositoryVersion<'a> {
    workspace: &'a Workspace<'a>,
    top: &'a Path,
    /// The roots that hold policies, and what each is built from.
    found: Vec<Found>,
    inputs: Vec<Inputs>,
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
    let ((before, _), (after, errors)) = work::both(true, || old.load(&new), || new.load(&old));
    // What is wrong with the old side cannot be mended, and the change may be what mends it.
    report.append(new.report.clone());
    report.append(errors);
    if before.is_empty() && after.is_empty() && !report.has_errors() {
        report.push(project::no_policy());
    }
    let strays = work::map(&Vec::from_iter(unread), work::MANY, |path| {
        objects_if_different([&old, &new], path)
    });
    let (builds, doubts) = pair_builds(before, after);
    Change {
        builds,
        strays: strays.concat(),
        doubts,
    }
}

/// The objects in both versions of a file, unless it is the same.
fn objects_if_different(sides: [&RepositoryVersion; 2], path: &Path) -> Vec<Node> {
    let files = sides[0].workspace.engine.files;
    let versions = sides.map(|side| {
        side.resolve(path)
            .filter(|it| it.path.starts_with(side.top))
    });
    let [before, after] = versions
        .each_ref()
        .map(|it| files.tree.bytes(it.as_ref()?).ok());
    let mut objects = Vec::new();
    if before != after {
        for documents in versions
            .iter()
            .flatten()
            .flat_map(|file| files.export(file))
        {
            objects.extend(documents.iter().filter(|it| it.has_identity()).cloned());
        }
    }
    objects
}

impl<'a> RepositoryVersion<'a> {
    fn find((workspace, top): (&'a Workspace<'a>, &'a Path)) -> Self {
        let mut report = Report::default();
        let mut found = project::discover(workspace, &[Resolved::directory(top)], &mut report);
        found.retain(Found::holds_policies);
        let inputs = work::map(&found, work::MANY, |it| Inputs::of(workspace, [it]));
        Self {
            workspace,
            top,
            found,
            inputs,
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

    fn load(&self, other: &RepositoryVersion) -> (Builds, Report) {
        let own = BTreeSet::from_iter(self.found.iter().map(|found| self.path_of(found)));
        let mut theirs = Vec::from_iter(other.found.iter().map(|found| other.path_of(found)));
        theirs.retain(|path| !own.contains(path));
        let (mut builds, mut report) = (Builds::new(), Report::default());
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
            let is_built = !build.has_failed();
            let objects = build.into_objects(&mut report);
            let version = BuildVersion {
                objects: is_built.then_some(objects),
                parts,
                is_on_other_side,
            };
            builds.insert(path, version);
        }
        (builds, report)
    }
}
