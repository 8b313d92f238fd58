//! `check`.

use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::cli::exit::Exit;
use crate::cli::inventory;
use crate::cli::output::text::{count, doubt_lines, not_followed_lines, printable, some_of};
use crate::cli::output::{findings, sarif};
use crate::cli::session::{Session, may_be_unnamed_pipe, path_variable};
use crate::diagnostic::{Finding, Report};
use crate::files::{self, EntryKind, Resolved};
use crate::fleet::Doubt;
use crate::project::{self, Build};
use crate::review::check::{self, NeededRelease};

#[derive(clap::Args)]
pub struct Arguments {
    /// Directories to search, files, each of which stands for all that is built from it, or `-`
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// Exit 1 on warnings too
    #[arg(long)]
    strict: bool,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    pub fleet: inventory::Arguments,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    /// Annotations for GitHub Actions
    Github,
    /// For code scanning
    Sarif,
}

#[derive(Serialize)]
struct Summary<'a> {
    generators: usize,
    /// The Policies that were written by hand.
    policies: usize,
    errors: usize,
    warnings: usize,
    diagnostics: &'a [Finding],
    /// Absent without an inventory, when all that depends on a cluster is undetermined.
    #[serde(skip_serializing_if = "Option::is_none")]
    undetermined: Option<&'a [Doubt]>,
    /// The files among the paths that no policy is built from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unused: Vec<String>,
    #[serde(rename = "notFollowed", skip_serializing_if = "Vec::is_empty")]
    not_followed: Vec<String>,
    #[serde(rename = "needsAcm", skip_serializing_if = "Option::is_none")]
    needed_release: Option<&'a NeededRelease>,
}

impl Summary<'_> {
    fn last_lines(&self) -> String {
        let (generators, policies) = (
            count(self.generators, "generator"),
            count(self.policies, "written policy"),
        );
        let checked = match (self.generators, self.policies) {
            (_, 0) => generators,
            (0, _) => policies,
            _ => format!("{generators} and {policies}"),
        };
        let mut unused = String::new();
        if !self.unused.is_empty() {
            let names = some_of(self.unused.iter().map(String::as_str), 5);
            unused = format!(
                "not checked, as no policy is built from it: {}\n",
                printable(&names)
            );
        }
        let release = self.needed_release.map_or(String::new(), |it| {
            format!("the sources need ACM {}, for `{}`; `acmVersion` in the settings says which the hub has\n", it.release, it.cause)
        });
        format!(
            "{unused}{release}checked {checked}: {}, {}\n",
            count(self.errors, "error"),
            count(self.warnings, "warning")
        )
    }
}

pub fn run(session: &Session, arguments: &Arguments) -> anyhow::Result<Exit> {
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
    let checked = check::check(
        &session.workspace,
        &paths,
        piped,
        &mut snapshot,
        &mut report,
    );
    checked.notes.iter().for_each(|note| session.note(note));
    let findings = session.findings(&report);
    let errors = findings.iter().filter(|finding| finding.is_error()).count();
    let summary = Summary {
        generators: checked.generators,
        policies: checked.written_policies,
        errors,
        warnings: findings.len() - errors,
        diagnostics: &findings,
        needed_release: checked.needed_release.as_ref(),
        undetermined: snapshot.knows_hub.then_some(&checked.doubts[..]),
        not_followed: Vec::from_iter(
            checked
                .not_followed
                .iter()
                .map(|it| files::display(&it.path)),
        ),
        unused: checked.unused.iter().map(|it| files::display(it)).collect(),
    };
    // The findings are this command's output, so standard error gets only what `--debug` adds.
    session.show_findings(&[]);
    match arguments.format {
        Format::Text => session.print([
            findings::render(&findings, session.sources(), &io::stdout()),
            doubt_lines(&checked.doubts),
            not_followed_lines(&checked.not_followed),
            summary.last_lines(),
        ])?,
        Format::Github => session.print([
            findings::github(&from_the_top(session, &findings)),
            doubt_lines(&checked.doubts),
            not_followed_lines(&checked.not_followed),
            summary.last_lines(),
        ])?,
        Format::Sarif => session.print_json(&sarif::document(&from_the_top(session, &findings)))?,
        Format::Json => session.print_json(&summary)?,
    }
    Exit::failure_if(errors > 0 || (arguments.strict && summary.warnings > 0)).now()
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

/// The findings with paths that start at the top of the repository, as code hosts read them.
fn from_the_top(session: &Session, findings: &[Finding]) -> Vec<Finding> {
    let workspace = path_variable("GITHUB_WORKSPACE").and_then(|it| session.find(&it).ok());
    let mut findings = findings.to_vec();
    for location in findings.iter_mut().flat_map(Finding::locations_mut) {
        let path = session.path_of(location);
        let top = files::repository_of(session.workspace.engine.files.tree, &path);
        let top = top.or(workspace.as_ref().map(|found| &*found.path));
        if let Some(within) = top.and_then(|top| path.strip_prefix(top).ok()) {
            location.file = within.to_string_lossy().into();
        }
    }
    findings
}
