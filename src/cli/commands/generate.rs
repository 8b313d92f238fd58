//! The main job: files or standard input in, objects out.

use std::fs::OpenOptions;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::CommandFactory;

use crate::cli::output::text;
use crate::cli::session::{Session, keep, path_variable};
use crate::cli::{Cli, Exit};
use crate::diagnostic::{Code, Finding, Report, Result, Source};
use crate::files;
use crate::generate::Printed;
use crate::krm;
use crate::kustomize::PLUGIN_REPORT;
use crate::project::original;
use crate::yaml::{self, Node};

pub fn run(session: Session, paths: &[PathBuf]) -> anyhow::Result<Exit> {
    let mut report = Report::default();
    let mut documents = Vec::new();
    if paths.is_empty() {
        if io::stdin().is_terminal() {
            return text::print([Cli::command().render_help().to_string()]).map(|_| Exit::Trouble);
        }
        match report.accept(read(session, Path::new("-"))) {
            Some((source, input)) if input.len() == 1 && krm::is_resource_list(&input[0]) => {
                return function(session, &source, &keep(input)[0]);
            }
            input => documents.extend(input.into_iter().flat_map(|(_, input)| input)),
        }
    }
    for path in paths {
        let result = if is_from_kustomize(path) {
            received(session, path, &mut report)
        } else {
            read(session, path).map(|(_, documents)| documents)
        };
        documents.extend(report.accept(result).unwrap_or_default());
    }
    let objects: Vec<Printed> =
        session
            .engine
            .generate_all(keep(documents), session.directory, &mut report);
    let mut findings = report.findings(session.engine.files.sources);
    if paths.iter().any(|path| is_from_kustomize(path)) {
        pass_to_parent(session, &mut findings)?;
    }
    if !session.show_findings(findings) {
        return Ok(Exit::Failure);
    }
    text::print(keep(objects).iter().map(|object| &object.text))
}

fn read(session: Session, path: &Path) -> Result<(std::sync::Arc<Source>, Vec<Node>)> {
    let source = session.read(path)?;
    let documents = yaml::parse(&source).map_err(|error| krm::name_the_file(error, &source))?;
    if documents.is_empty() {
        let error = Code::NotAGenerator.at(source.span, format!("`{}` is empty", source.name));
        return Err(error.help("give a PolicyGenerator; `--help` shows the ways to"));
    }
    Ok((source, documents))
}

fn function(session: Session, source: &Source, list: &Node) -> anyhow::Result<Exit> {
    let place = krm::Place {
        directory: session.directory,
        is_chosen: session.has_chosen_directory,
    };
    let answer = krm::run(session.engine, source, list, place);
    // kustomize shows only standard error, and kpt only the start of it, so findings go both ways.
    let is_clean = session.show_findings(answer.findings);
    text::print([answer.list]).map(|exit| if is_clean { exit } else { Exit::Failure })
}

fn is_from_kustomize(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"kust-plugin-config-"))
}

/// The generator in kustomize's temporary file, with the text and lines of the user's own.
fn received(session: Session, path: &Path, report: &mut Report) -> Result<Vec<Node>> {
    let files = session.engine.files;
    let copy = files.sources.add_derived(
        "<the generator as kustomize built it>",
        session.read(path)?.text.clone(),
    );
    let recover = |document: &Node| original::recover(document, files, session.directory, report);
    Ok(yaml::parse(&copy)?.iter().map(recover).collect())
}

/// kustomize runs the plugin in another directory than the user's, and hides its warnings from `build`.
fn pass_to_parent(session: Session, findings: &mut [Finding]) -> io::Result<()> {
    let report = path_variable(PLUGIN_REPORT);
    // kustomize leaves `PWD` as the user's shell set it.
    let users_directory = path_variable("PWD")
        .and_then(|path| path.canonicalize().ok())
        .filter(|_| report.is_none());
    for location in findings
        .iter_mut()
        .flat_map(Finding::locations_mut)
        .filter(|location| location.line.is_some())
    {
        let path = files::normalize(&session.directory.join(&location.file));
        location.file = users_directory
            .as_ref()
            .and_then(|from| path.strip_prefix(from).ok())
            .unwrap_or(&path)
            .to_string_lossy()
            .into();
    }
    let Some(report) = report else { return Ok(()) };
    let mut file = OpenOptions::new().create(true).append(true).open(report)?;
    findings
        .iter()
        .try_for_each(|finding| writeln!(file, "{}", serde_json::to_string(finding)?))
}
