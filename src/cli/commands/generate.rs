//! The main job: files or standard input in, objects out.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::cli::exit::Exit;
use crate::cli::output::text::printable;
use crate::cli::session::{Session, path_variable};
use crate::diagnostic::{Code, Finding, Report, Result, Source};
use crate::project::function;
use crate::project::original;
use crate::yaml::{self, Node};
use crate::{files, kustomize};

pub fn run(session: &Session, paths: &[PathBuf]) -> anyhow::Result<Exit> {
    let mut report = Report::default();
    let mut documents = Vec::new();
    if paths.is_empty()
        && let Some((source, input)) = report.accept(read(session, Path::new("-")))
    {
        if let [list] = &input[..]
            && function::is_resource_list(list)
        {
            run_as_function(session, &source, list)?.now();
        }
        documents = input;
    }
    for path in paths {
        let result = if is_from_kustomize(path) {
            received(session, path, &mut report)
        } else {
            read(session, path).map(|(_, documents)| documents)
        };
        documents.extend(report.accept(result).unwrap_or_default());
    }
    let (engine, base) = (
        session.workspace.engine,
        session.workspace.start.directory(),
    );
    let texts = engine.generate_yaml(&documents, base, &mut report);
    let mut findings = report.findings(session.sources());
    if paths.iter().any(|path| is_from_kustomize(path)) {
        name_files_for_the_user(&mut findings, base);
    }
    if !session.show_findings(&findings) {
        return Ok(Exit::Failure);
    }
    session.print(&texts)?;
    Exit::Success.now()
}

fn read(session: &Session, path: &Path) -> Result<(Arc<Source>, Vec<Node>)> {
    let source = session.read(path)?;
    let documents =
        yaml::parse(&source).map_err(|error| function::name_the_file(error, &source))?;
    if documents.is_empty() {
        let error = Code::NotAGenerator.at(source.span, format!("`{}` is empty", source.name));
        return Err(error.help("give a PolicyGenerator; `--help` shows the ways to"));
    }
    Ok((source, documents))
}

fn run_as_function(session: &Session, source: &Source, list: &Node) -> anyhow::Result<Exit> {
    let answer = function::run(
        session.workspace.engine,
        source,
        list,
        session.workspace.start,
    );
    // kustomize shows only standard error, and kpt only the start of it, so findings go both ways.
    let is_clean = session.show_findings(&answer.findings);
    for file in &answer.pruned {
        // A user's copy that has the marks and the file name of generated output is among these.
        eprintln!(
            "removed `{}`, which is no longer generated",
            printable(file)
        );
    }
    session.print([answer.list])?;
    Ok(Exit::failure_if(!is_clean))
}

fn is_from_kustomize(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"kust-plugin-config-"))
}

/// The generator in kustomize's temporary file, with the text and lines of the user's own.
fn received(session: &Session, path: &Path, report: &mut Report) -> Result<Vec<Node>> {
    let (files, base) = (
        session.workspace.engine.files,
        session.workspace.start.directory(),
    );
    let text = session.read(path)?.text.clone();
    let copy = files.sources.add_derived(kustomize::AS_BUILT, text);
    let documents = yaml::parse(&copy)?;
    Ok(documents
        .iter()
        .map(|document| original::recover(document, files, base, report))
        .collect())
}

/// kustomize runs the plugin in `base`, but leaves `PWD` as the user's shell set it.
fn name_files_for_the_user(findings: &mut [Finding], base: &Path) {
    let users_directory = path_variable("PWD")
        .and_then(|path| path.canonicalize().ok())
        .unwrap_or_default();
    for location in findings.iter_mut().flat_map(Finding::locations_mut) {
        if location.line.is_some() {
            let path = files::normalize(&base.join(&location.file));
            location.file = path
                .strip_prefix(&users_directory)
                .unwrap_or(&path)
                .to_string_lossy()
                .into();
        }
    }
}
