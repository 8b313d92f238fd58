//! The two sides of `diff`, loaded and paired build by build.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::git::Revision;
use super::session::Session;
use super::sources;
use crate::diagnostic::{Code, Report};
use crate::files::{self, Resolved};
use crate::generate::Engine;
use crate::plan::{BuildChange, pair_builds};
use crate::project::{self, Found, Inputs, Start, Workspace};
use crate::work;
use crate::yaml::Node;

#[derive(Default)]
pub struct Versions {
    pub builds: Vec<BuildChange>,
    /// Both versions of the objects in the files that differ, but that no build reads.
    pub strays: Vec<Node>,
}

/// Two sources, or two versions of a repository.
pub fn of_paths(
    session: &Session,
    [old, new]: [&Path; 2],
    report: &mut Report,
) -> anyhow::Result<Versions> {
    let directories = [old, new].map(|path| session.find(path).ok().filter(Resolved::is_directory));
    if let [Some(before), Some(after)] = directories
        && [old, new]
            .iter()
            .any(|it| sources::repository(session, it).is_some())
    {
        let now = &session.workspace;
        let settings = now.settings.for_copy(&before.path, &after.path);
        let then = Workspace::new(now.engine, now.start, settings);
        let old = Side::new(&then, &before.path, vec![before.clone()]);
        let new = Side::new(now, &after.path, vec![after.clone()]);
        return Ok(compare(old, new, report));
    }
    let old = only_build(session, old, report)?;
    // The old side's warnings are the new side's too, or have been dealt with.
    report.silence(Code::ALL);
    let new = only_build(session, new, report)?;
    Ok(Versions {
        builds: vec![BuildChange::unnamed(old, new)],
        strays: Vec::new(),
    })
}

fn only_build(session: &Session, path: &Path, report: &mut Report) -> anyhow::Result<Vec<Node>> {
    let directory = sources::repository(session, path);
    let Some(directory) = directory.filter(|it| !sources::has_kustomization(session, &it.path))
    else {
        return Ok(sources::load_one(session, path, report));
    };
    let mut bundles = sources::builds_below(session, &[directory], report);
    anyhow::ensure!(
        bundles.len() < 2,
        "`{}` holds several builds, and the other side one; name one of them",
        path.display()
    );
    Ok(bundles.pop().map(|it| it.objects).unwrap_or_default())
}

/// Some paths of the working tree, and the same at a revision. Either may lack a path.
pub fn of_revision(
    session: &Session,
    revision: &Revision,
    paths: &[PathBuf],
    report: &mut Report,
) -> Versions {
    let now = &session.workspace;
    let (mut old_paths, mut new_paths) = (Vec::new(), Vec::new());
    for path in paths {
        let found = session.find(path);
        let place = match &found {
            Ok(found) => found.path.clone(),
            Err(_) => files::normalize(&now.start.directory().join(path)),
        };
        if !place.starts_with(&revision.top) {
            let message = format!("`{}` is outside the repository", path.display());
            let error = Code::OutsideBoundary.at(Default::default(), message);
            report.push(error.help("run `diff --base` once in each repository"));
        }
        let earlier = now.engine.files.tree.resolve(&revision.locate(&place));
        match (earlier, found) {
            (Err(_), Err(error)) => report.push(error),
            (earlier, found) => {
                old_paths.extend(earlier);
                new_paths.extend(found);
            }
        }
    }
    let directory = revision.locate(now.start.directory());
    let start = match now.start {
        Start::Chosen(_) => Start::Chosen(&directory),
        Start::WorkingDirectory(_) => Start::WorkingDirectory(&directory),
    };
    let root = now.engine.root.map(|root| revision.locate(root));
    let engine = Engine {
        root: root.as_deref(),
        ..now.engine
    };
    // With the revision's own settings, a directory that is newly excluded would seem removed.
    let settings = now.settings.for_copy(&revision.copy, &revision.top);
    let then = Workspace::new(engine, start, settings);
    let old = Side::new(&then, &revision.copy, old_paths);
    compare(old, Side::new(now, &revision.top, new_paths), report)
}

/// One version of a repository.
struct Side<'a> {
    workspace: &'a Workspace<'a>,
    top: &'a Path,
    paths: Vec<Resolved>,
    found: Vec<Found>,
    report: Report,
}

impl<'a> Side<'a> {
    fn new(workspace: &'a Workspace<'a>, top: &'a Path, paths: Vec<Resolved>) -> Self {
        Self {
            workspace,
            top,
            paths,
            found: Vec::new(),
            report: Report::default(),
        }
    }

    /// The objects of each build by its path from the top; `None` for one that fails.
    fn load(&mut self) -> BTreeMap<PathBuf, Option<Vec<Node>>> {
        self.found = project::discover(self.workspace, &self.paths, &mut self.report);
        let mut builds = BTreeMap::new();
        for shipment in project::ship(self.workspace, &self.found, project::load) {
            let path = files::relative(self.top, shipment.found.root.path());
            let is_built = !shipment.has_failed();
            let objects = shipment.build.into_objects(&mut self.report);
            builds.insert(path, is_built.then_some(objects));
        }
        builds
    }

    /// The YAML files that no build reads, by their paths from the top.
    fn unread_files(&self) -> BTreeSet<PathBuf> {
        let mut unread = Vec::new();
        for path in &self.paths {
            unread.extend(files::files_below(&path.path, &mut Report::default()));
        }
        unread.retain(|it| files::has_yaml_extension(it) && !self.workspace.settings.excludes(it));
        let builds = self.found.iter().filter(|found| found.holds_policies());
        let inputs = Inputs::of(self.workspace, builds);
        unread.retain(|file| !inputs.include(file));
        unread
            .iter()
            .map(|it| files::relative(self.top, it))
            .collect()
    }

    fn file(&self, path: &Path) -> Option<Resolved> {
        self.workspace
            .engine
            .files
            .tree
            .resolve(&self.top.join(path))
            .ok()
    }
}

fn compare(mut old: Side, mut new: Side, report: &mut Report) -> Versions {
    let ((before, old_unread), (after, new_unread)) = work::both(
        true,
        || (old.load(), old.unread_files()),
        || (new.load(), new.unread_files()),
    );
    // What is wrong with the old side cannot be mended, and the change may be what mends it.
    report.append(std::mem::take(&mut new.report));
    if before.is_empty() && after.is_empty() && !report.has_errors() {
        report.push(project::no_policy());
    }
    let files = new.workspace.engine.files;
    let strays = work::map(
        &Vec::from_iter(&old_unread | &new_unread),
        work::MANY,
        |path| {
            let versions = [old.file(path), new.file(path)];
            let [before, after] = versions
                .each_ref()
                .map(|it| files.tree.bytes(it.as_ref()?).ok());
            if before == after {
                return Vec::new();
            }
            let documents = versions
                .iter()
                .flatten()
                .filter_map(|file| files.export(file).ok());
            Vec::from_iter(documents.flat_map(|documents| documents.to_vec()))
        },
    );
    Versions {
        builds: pair_builds(before, after),
        strays: strays
            .into_iter()
            .flatten()
            .filter(Node::has_identity)
            .collect(),
    }
}
