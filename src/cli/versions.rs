//! The two sides of `diff`: two paths, or the working tree and a revision.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use super::git::Revision;
use super::session::Session;
use super::{inventory, sources};
use crate::diagnostic::{Code, Report, Span};
use crate::files::{self, Resolved};
use crate::generate::Engine;
use crate::project::{self, Inputs, Start, Workspace};
use crate::review::diff::{Change, compare_repositories, doubts_of_settings};
use crate::yaml::Node;

/// Two sources, or two versions of a repository.
pub fn of_paths(
    session: &Session,
    [old, new]: [&Path; 2],
    report: &mut Report,
) -> anyhow::Result<Change> {
    if let Some([before, after]) = repositories(session, [old, new]) {
        let now = &session.workspace;
        let settings = now.settings.for_copy(now.engine, &before.path, &after.path);
        let then = Workspace::new(now.engine, now.start, settings);
        let sides = [(&then, &*before.path), (now, &*after.path)];
        let mut change = compare_repositories(sides, &[PathBuf::new()], report);
        change.doubts.extend(doubts_of_settings(sides));
        return Ok(change);
    }
    let old = only_build(session, old, report)?;
    // The old side's warnings are the new side's too, or have been dealt with.
    report.silence(Code::ALL);
    let new = only_build(session, new, report)?;
    Ok(Change::between(&old, &new))
}

/// The two directories, if they are versions of a repository.
pub fn repositories(session: &Session, paths: [&Path; 2]) -> Option<[Resolved; 2]> {
    let [old, new] = paths.map(|path| session.find(path).ok().filter(Resolved::is_directory));
    let is_repository = |path: &&Path| sources::repository(session, path).is_some();
    paths.iter().any(is_repository).then_some([old?, new?])
}

/// The hub's exports as the old version of a repository has them, if they differ from today's.
pub fn earlier_inventory(
    session: &Session,
    fleet: &inventory::Arguments,
    [old_top, new_top]: [&Path; 2],
) -> Option<Vec<PathBuf>> {
    let (engine, settings) = (session.workspace.engine, &session.workspace.settings);
    let tree = engine.files.tree;
    let in_old = |path: &Path| {
        let found = tree
            .resolve(&old_top.join(path.strip_prefix(new_top).ok()?))
            .ok()?;
        found.path.starts_with(old_top).then_some(found.path)
    };
    let now = fleet
        .files(session)
        .iter()
        .map(|it| Some(session.find(it).ok()?.path));
    let now: Vec<PathBuf> = now.collect::<Option<_>>()?;
    let mut before = Vec::from_iter(now.iter().map(|it| in_old(it).unwrap_or(it.clone())));
    if fleet.files(session) == settings.inventory
        && let Some(earlier) = settings.of_copy(engine, old_top, new_top)
    {
        let named = earlier.inventory;
        if !named.is_empty() && named.iter().all(|it| tree.resolve(it).is_ok()) {
            before = named;
        }
    }
    let content = |paths: &[PathBuf]| {
        let below = paths
            .iter()
            .flat_map(|it| files::files_below(it, &mut Report::default()));
        Vec::from_iter(below.map(|it| tree.bytes(&tree.resolve(&it).ok()?).ok()))
    };
    (!now.is_empty() && before != now && content(&before) != content(&now)).then_some(before)
}

fn only_build(session: &Session, path: &Path, report: &mut Report) -> anyhow::Result<Vec<Node>> {
    let directory = sources::repository(session, path);
    let Some(directory) =
        directory.filter(|it| !project::has_kustomization(&session.workspace, &it.path))
    else {
        return Ok(sources::load_one(session, path).into_objects(report));
    };
    let mut builds = project::builds_below(&session.workspace, &[directory], report);
    anyhow::ensure!(
        builds.len() < 2,
        "`{}` holds several builds, and the other side one; name one of them",
        path.display()
    );
    Ok(builds
        .pop()
        .map(|it| it.into_objects(report))
        .unwrap_or_default())
}

/// Some paths of the working tree, and the same at a revision. Either may lack a path.
pub fn of_revision(
    session: &Session,
    revision: &Revision,
    paths: &[PathBuf],
    report: &mut Report,
) -> anyhow::Result<Change> {
    let within = within_repository(session, revision, paths, report);
    if report.has_errors() {
        return Ok(Change::default());
    }
    in_revision(session, revision, |then, doubts| {
        let sides = [
            (then, &*revision.copy),
            (&session.workspace, &*revision.top),
        ];
        let mut change = compare_repositories(sides, &within, report);
        change.doubts.extend(doubts_of_settings(sides));
        change.doubts.extend(doubts);
        change
    })
}

/// The paths from the top of the repository.
fn within_repository(
    session: &Session,
    revision: &Revision,
    paths: &[PathBuf],
    report: &mut Report,
) -> Vec<PathBuf> {
    let now = &session.workspace;
    let mut within = Vec::new();
    for path in paths {
        let found = session.find(path);
        let place = match &found {
            Ok(found) => found.path.clone(),
            Err(_) => files::normalize(&now.start.directory().join(path)),
        };
        if !place.starts_with(&revision.top) {
            let message = format!("`{}` is outside the repository", path.display());
            let error = Code::OutsideBoundary.at(Span::NONE, message);
            report.push(error.help("run `diff --base` once in each repository"));
        }
        if now
            .engine
            .files
            .tree
            .resolve(&revision.locate(&place))
            .is_err()
        {
            report.accept(found);
        }
        within.push(files::relative(&revision.top, &place));
    }
    within
}

/// Copies what `--base` names, in the repository of an argument.
pub fn copy_revision(
    session: &Session,
    subject: &Path,
    name: &str,
    is_exact: bool,
) -> anyhow::Result<Revision> {
    let subject = session.find(subject);
    let start = session.workspace.start.directory();
    let directory = subject.as_ref().map_or(start, |it| it.nearest_directory());
    let revision = Revision::copy(directory, name, is_exact)?;
    if revision.is_ahead {
        session.note(&format!(
            "`HEAD` is behind `{name}`, so their merge base is compared"
        ));
    }
    Ok(revision)
}

/// Does some work on a revision, with today's settings. It is also told what the copy may lack.
pub fn in_revision<T>(
    session: &Session,
    revision: &Revision,
    work: impl FnOnce(&Workspace, Vec<String>) -> T,
) -> anyhow::Result<T> {
    let now = &session.workspace;
    let inputs = LazyCell::new(|| {
        let top = [Resolved::directory(&revision.top)];
        Inputs::of(
            now,
            &project::discover_all(now, &top, &mut Report::default()).found,
        )
    });
    let untracked = revision.add_ignored_files(|file| inputs.include(file))?;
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
    let settings = now.settings.for_copy(engine, &revision.copy, &revision.top);
    let then = Workspace::new(engine, start, settings);
    let mut doubts = revision.doubts.clone();
    if let Some(file) = untracked.iter().find(|it| inputs.include(it)) {
        doubts.push(format!(
            "git now ignores files that it tracked, such as `{}`. They were compared as they are \
             here, but a fresh clone lacks them.",
            files::relative(&revision.top, file).display()
        ));
    }
    Ok(work(&then, doubts))
}
