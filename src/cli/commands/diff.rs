//! `diff`.

use std::path::PathBuf;

use crate::cli::exit::Exit;
use crate::cli::output::diff::Comparison;
use crate::cli::output::diff_json;
use crate::cli::session::Session;
use crate::cli::{inventory, sources};
use crate::diagnostic::{Code, Report};
use crate::diff;
use crate::fleet::check_namespaces;
use crate::plan::{Plan, plan};
use crate::resolve::Exports;

#[derive(clap::Args)]
pub struct Arguments {
    /// A kustomization directory, a generator file, rendered YAML or `-`
    old: PathBuf,
    /// The same, after the change
    pub new: PathBuf,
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

pub fn run(session: &Session, arguments: &Arguments) -> anyhow::Result<Exit> {
    let mut report = Report::default();
    let old = sources::load_one(session, &arguments.old, &mut report);
    // The old side's warnings are the new side's too, or have been dealt with.
    report.silence(Code::ALL);
    let new = sources::load_one(session, &arguments.new, &mut report);
    let inventory = arguments.fleet.load(session, &mut report);
    if inventory.is_some() {
        check_namespaces(&old, &mut report);
        check_namespaces(&new, &mut report);
    }
    if !session.show(&report) {
        return Ok(Exit::Trouble);
    }

    let objects = diff::compare(&old, &new);
    let plan = if objects.is_empty() {
        Plan::default()
    } else {
        let exports = Exports::new(inventory.as_ref());
        let fleet = inventory.as_ref().map(|inventory| (inventory, &exports));
        plan([&old, &new], fleet, arguments.fleet.now, session.sources())
    };
    let comparison = Comparison {
        objects,
        plan,
        clusters: inventory.as_ref().map(|inventory| &inventory.clusters[..]),
    };
    match arguments.format {
        Format::Text => session.print([comparison.outline().text()])?,
        Format::Json => session.print_json(&diff_json::document(&comparison))?,
        Format::Markdown => session.print([comparison.outline().markdown()])?,
    }
    Exit::failure_if(!comparison.objects.is_empty()).now()
}
