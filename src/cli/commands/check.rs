//! `check`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use serde_json::json;

use crate::cli::Exit;
use crate::cli::output::findings;
use crate::cli::output::text::{self, count};
use crate::cli::session::Session;
use crate::diagnostic::{Code, Report, Span};
use crate::project::{Found, Project};
use crate::work;
use crate::yaml::Node;

#[derive(clap::Args)]
pub struct Arguments {
    /// Files, or directories to search
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Exit 1 on warnings too
    #[arg(long)]
    strict: bool,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    /// Annotations for GitHub Actions
    Github,
}

/// What lies below the paths that the user typed.
pub fn scan(session: Session, paths: &[PathBuf], report: &mut Report) -> Project {
    let paths: Vec<_> = paths
        .iter()
        .filter_map(|path| report.accept(session.find(path)))
        .collect();
    Project::scan(session.engine.files, &paths, report)
}

pub fn run(session: Session, arguments: &Arguments) -> anyhow::Result<Exit> {
    let mut report = Report::default();
    let generators =
        scan(session, &arguments.paths, &mut report).generators(session.engine.files, &mut report);
    if generators.is_empty() && !report.has_errors() {
        report.push(
            Code::NotAGenerator
                .at(Span::NONE, "no PolicyGenerator was found")
                .help("name the files or directories that hold them"),
        );
    }
    // Those of one kustomization, or of one file that none lists, run together and must not collide.
    let runs: Vec<&[Found]> = generators
        .chunk_by(|a, b| {
            a.base == b.base
                && if a.is_listed {
                    b.is_listed
                } else {
                    a.file == b.file
                }
        })
        .collect();
    let reports = work::map(&runs, 4, |run| {
        let documents: Vec<_> = run.iter().map(|found| found.document.clone()).collect();
        Report::gather(|own| {
            session
                .engine
                .generate_all::<Node>(&documents, &run[0].base, own)
        })
        .1
    });
    reports.into_iter().for_each(|own| report.append(own));
    let mut findings = report.findings(session.engine.files.sources);
    let errors = findings.iter().filter(|finding| finding.is_error()).count();
    let warnings = findings.len() - errors;
    let summary = format!(
        "checked {}: {}, {}\n",
        count(generators.len(), "generator"),
        count(errors, "error"),
        count(warnings, "warning")
    );
    session.show_findings(Vec::new());
    match arguments.format {
        Format::Text => text::print([
            findings::render(&findings, io::stdout().is_terminal()),
            summary,
        ])?,
        Format::Github => text::print([findings.iter().map(findings::github).collect(), summary])?,
        Format::Json => {
            findings
                .iter_mut()
                .filter_map(|finding| finding.location.as_mut())
                .for_each(|location| location.excerpt = None);
            text::print_json(
                &json!({ "generators": generators.len(), "errors": errors, "warnings": warnings, "diagnostics": findings }),
            )?
        }
    };
    Ok(if errors > 0 || (arguments.strict && warnings > 0) {
        Exit::Failure
    } else {
        Exit::Success
    })
}
