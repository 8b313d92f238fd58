//! `check`.

use std::io;
use std::path::PathBuf;

use serde::Serialize;

use crate::analysis;
use crate::cli::exit::Exit;
use crate::cli::inventory;
use crate::cli::output::findings;
use crate::cli::output::text::{count, doubt_lines};
use crate::cli::session::Session;
use crate::diagnostic::{Finding, Report};
use crate::resolve::Doubt;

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
    #[command(flatten)]
    fleet: inventory::Arguments,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    /// Annotations for GitHub Actions
    Github,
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
}

impl Summary<'_> {
    fn last_line(&self) -> String {
        let (generators, policies) = (
            count(self.generators, "generator"),
            count(self.policies, "written policy"),
        );
        let checked = match (self.generators, self.policies) {
            (_, 0) => generators,
            (0, _) => policies,
            _ => format!("{generators} and {policies}"),
        };
        format!(
            "checked {checked}: {}, {}\n",
            count(self.errors, "error"),
            count(self.warnings, "warning")
        )
    }
}

pub fn run(session: &Session, arguments: &Arguments) -> anyhow::Result<Exit> {
    let mut report = Report::default();
    let inventory = arguments.fleet.load(session, &mut report);
    let fleet = analysis::Fleet {
        inventory: if report.has_errors() {
            None
        } else {
            inventory.as_ref()
        },
        now: arguments.fleet.now,
    };
    let paths = session.find_all(&arguments.paths, &mut report);
    let checked = analysis::check(&session.workspace, &paths, fleet, &mut report);
    let findings = report.findings(session.sources());
    let errors = findings.iter().filter(|finding| finding.is_error()).count();
    let summary = Summary {
        generators: checked.generators,
        policies: checked.written_policies,
        errors,
        warnings: findings.len() - errors,
        diagnostics: &findings,
        undetermined: fleet.inventory.map(|_| &checked.doubts[..]),
    };
    // The findings are this command's output, so standard error gets only what `--debug` adds.
    session.show_findings(&[]);
    match arguments.format {
        Format::Text => session.print([
            findings::render(&findings, session.sources(), &io::stdout()),
            doubt_lines(&checked.doubts),
            summary.last_line(),
        ])?,
        Format::Github => session.print([
            findings.iter().map(findings::github).collect(),
            doubt_lines(&checked.doubts),
            summary.last_line(),
        ])?,
        Format::Json => session.print_json(&summary)?,
    }
    Exit::failure_if(errors > 0 || (arguments.strict && summary.warnings > 0)).now()
}
