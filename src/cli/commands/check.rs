//! `check`.

use std::path::{Path, PathBuf};

use crate::cli::exit::Exit;
use crate::cli::git::Revision;
use crate::cli::output::check::{Format, Outcome};
use crate::cli::session::{Session, may_be_unnamed_pipe};
use crate::cli::{inventory, versions};
use crate::diagnostic::{Finding, Report};
use crate::files::{self, EntryKind, Resolved};
use crate::fleet::snapshot::Snapshot;
use crate::project::{self, Build};
use crate::review::check::{
    self,
    age::{self, ByAge, FindingInFile},
};

#[derive(clap::Args)]
pub struct Arguments {
    /// Directories to search, or `-`. For a file, each build that reads it is checked
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// Exit 1 on warnings too
    #[arg(long)]
    strict: bool,
    /// Show and fail on only the findings that the merge base of this git revision and HEAD lacks
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Compare with REV itself, and not with its merge base, as after a forced push
    #[arg(long, requires = "base")]
    exact: bool,
    #[arg(long, value_enum, default_value = "text")]
    pub format: Format,
    #[command(flatten)]
    pub fleet: inventory::Arguments,
}

pub fn run(session: &Session, arguments: &Arguments) -> anyhow::Result<Exit> {
    arguments.fleet.require_inventory_for_spokes(session)?;
    let mut report = Report::default();
    let mut snapshot = arguments.fleet.load(session, &mut report);
    if report.has_errors() {
        snapshot = snapshot.without_clusters();
    }
    let is_pipe = |path: &&PathBuf| match session.find(path) {
        _ if *path == "-" => true,
        Ok(found) => !found.is_directory() && found.kind != EntryKind::File,
        Err(_) => may_be_unnamed_pipe(path),
    };
    let (pipes, paths): (Vec<_>, Vec<_>) = arguments.paths.iter().partition(is_pipe);
    let piped = Vec::from_iter(
        pipes
            .into_iter()
            .map(|it| load_pipe(session, it, &mut report)),
    );
    let paths = find_paths(session, &paths, &mut report);
    let revision = match &arguments.base {
        Some(_) if !piped.is_empty() => {
            anyhow::bail!("`--base` compares files, and cannot take a pipe")
        }
        Some(name) => Some(versions::copy_revision(
            session,
            &arguments.paths[0],
            name,
            arguments.exact,
        )?),
        None => None,
    };
    // Checking adds the clusters of the sources to a snapshot.
    let as_loaded = revision.as_ref().map(|_| snapshot.copy());
    let checked = check::check(
        &session.workspace,
        &paths,
        piped,
        &mut snapshot,
        &mut report,
    );
    checked.notes.iter().for_each(|note| session.note(note));
    let (mut findings, mut old) = (session.findings(&report), None);
    // The copy of the revision is removed at the end of this block.
    if let (Some(revision), Some(as_loaded)) = (revision, as_loaded) {
        let files =
            versions::earlier_inventory(session, &arguments.fleet, [&revision.copy, &revision.top]);
        let tracked = files.and_then(|it| arguments.fleet.load_earlier(session, &it));
        let by_age = split_by_age(
            session,
            &revision,
            &paths,
            tracked.unwrap_or(as_loaded),
            findings,
        )?;
        (findings, old) = (by_age.new, Some(by_age.old));
    }
    if arguments.format.is_for_code_host() {
        session.start_paths_at_the_top(&mut findings);
    }
    let outcome = Outcome {
        checked: &checked,
        findings: &findings,
        old: old.as_deref(),
        knows_hub: snapshot.knows_hub,
    };
    // The findings are this command's output, so standard error gets only what `--debug` adds.
    session.show_findings(&[]);
    session.print([outcome.render(arguments.format, session.sources())])?;
    if matches!(arguments.format, Format::Gitlab | Format::Sarif) {
        outcome
            .summary()
            .lines()
            .for_each(|line| session.note(line));
    }
    Exit::failure_if(findings.iter().any(|it| it.is_error() || arguments.strict)).now()
}

/// The findings that a revision lacks, and those that it has. `snapshot` is the revision's.
fn split_by_age(
    session: &Session,
    revision: &Revision,
    paths: &[Resolved],
    mut snapshot: Snapshot,
    findings: Vec<Finding>,
) -> anyhow::Result<ByAge> {
    let tree = session.workspace.engine.files.tree;
    let paths = Vec::from_iter(
        paths
            .iter()
            .filter_map(|it| tree.resolve(&revision.locate(&it.path)).ok()),
    );
    let mut report = Report::default();
    if let Some(outside) = paths.iter().find(|it| !it.path.starts_with(&revision.copy)) {
        anyhow::bail!(
            "`{}` is outside the repository; run `check --base` once in each",
            files::display(&outside.path)
        );
    }
    if !findings.is_empty() && !paths.is_empty() {
        versions::in_revision(session, revision, |then, _| {
            check::check(then, &paths, Vec::new(), &mut snapshot, &mut report)
        })?;
    }
    let located = |findings: Vec<Finding>| {
        Vec::from_iter(findings.into_iter().map(|finding| {
            let path = finding
                .location
                .as_ref()
                .map(|it| files::normalize(&session.path_of(it)))
                .unwrap_or_default();
            let within = path
                .strip_prefix(&revision.copy)
                .or(path.strip_prefix(&revision.top));
            let file = within.unwrap_or(&path).to_path_buf();
            FindingInFile { finding, file }
        }))
    };
    let is_in_both = |file: &Path| {
        [&revision.copy, &revision.top]
            .iter()
            .all(|it| tree.resolve(&it.join(file)).is_ok())
    };
    let before = located(session.findings(&report));
    Ok(age::split(
        located(findings),
        &before,
        is_in_both,
        session.sources(),
    ))
}

/// It is an error if it holds no policy, so that a program that failed and printed nothing does not pass.
fn load_pipe(session: &Session, path: &Path, report: &mut Report) -> Build {
    let build = project::load_documents(&session.workspace, session.documents(path));
    if !build.found.holds_policies() && !build.has_failed() {
        report.push(project::no_policy(&Default::default()));
    }
    build
}

/// In a repository, a file that is gone stands for all of it, as anything may have used that file.
fn find_paths(session: &Session, paths: &[&PathBuf], report: &mut Report) -> Vec<Resolved> {
    let (mut found, mut has_deleted_file) = (Vec::new(), false);
    for path in paths {
        match (session.find(path), &session.workspace.settings.root) {
            (Err(_), Some(root)) if path.extension().is_some() => {
                session.note(&format!(
                    "`{}` does not exist, so all is checked",
                    path.display()
                ));
                if !has_deleted_file {
                    found.push(Resolved::directory(root));
                }
                has_deleted_file = true;
            }
            (result, _) => found.extend(report.accept(result)),
        }
    }
    found
}
