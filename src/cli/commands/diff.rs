//! `diff`.

use std::path::{Path, PathBuf};

use crate::cli::exit::Exit;
use crate::cli::git::Revision;
use crate::cli::output::diff::Comparison;
use crate::cli::output::diff_json;
use crate::cli::session::Session;
use crate::cli::{inventory, versions};
use crate::diagnostic::Report;
use crate::fleet::check_namespaces;
use crate::review::diff::plan;

#[derive(clap::Args)]
#[command(
    override_usage = "policy-generator diff [OPTIONS] <OLD> <NEW>\n       \
    policy-generator diff [OPTIONS] --base <REV> [PATH]..."
)]
pub struct Arguments {
    /// OLD and NEW, each a repository, a kustomization directory, a generator file, rendered YAML
    /// or `-`; with --base, the paths to compare [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Compare the working tree with this git revision
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    fleet: inventory::Arguments,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

impl Arguments {
    /// The path of the new side.
    pub fn subject(&self) -> &Path {
        self.paths.last().map_or(Path::new("."), |path| path)
    }
}

pub fn run(session: &Session, arguments: &Arguments) -> anyhow::Result<Exit> {
    let mut report = Report::default();
    let change = match (&arguments.base, &arguments.paths[..]) {
        (None, [old, new]) => versions::of_paths(session, [old, new], &mut report)?,
        (None, _) => anyhow::bail!("name the old and the new version, or give `--base REV`"),
        (Some(name), paths) => {
            let subject = session.find(arguments.subject());
            let start = session.workspace.start.directory();
            let directory = subject.as_ref().map_or(start, |it| it.nearest_directory());
            let here = [PathBuf::from(".")];
            let paths = if paths.is_empty() { &here } else { paths };
            let revision = Revision::copy(directory, name)?;
            if revision.is_ahead {
                session.note(&format!(
                    "`HEAD` is behind `{name}`, so their merge base is compared"
                ));
            }
            versions::of_revision(session, &revision, paths, &mut report)?
        }
    };
    let snapshot = arguments.fleet.load(session, &mut report);
    if snapshot.knows_hub {
        for build in &change.builds {
            check_namespaces(build.old.as_deref().unwrap_or_default(), &mut report);
            check_namespaces(&build.new, &mut report);
        }
    }
    if !session.show(&report) {
        return Ok(Exit::Trouble);
    }

    let comparison = Comparison {
        plan: plan(&change, &snapshot, session.sources()),
        clusters: snapshot.knows_hub.then(|| snapshot.clusters()),
    };
    match arguments.format {
        Format::Text => session.print([comparison.outline().text()])?,
        Format::Json => session.print_json(&diff_json::document(&comparison))?,
        Format::Markdown => session.print([comparison.outline().markdown()])?,
    }
    Exit::failure_if(!comparison.plan.is_empty()).now()
}
