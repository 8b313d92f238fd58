//! `diff`.

use std::path::PathBuf;
use std::slice;

use crate::cli::exit::Exit;
use crate::cli::inventory;
use crate::cli::output::diff::Comparison;
use crate::cli::session::Session;
use crate::diagnostic::{Code, Report};
use crate::diff;
use crate::fleet::check_namespaces;

#[derive(clap::Args)]
pub struct Arguments {
    /// A kustomization directory, a generator file, rendered YAML or `-`
    old: PathBuf,
    /// The same, after the change
    new: PathBuf,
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
    let old = session.load(slice::from_ref(&arguments.old), &mut report);
    // The old side's warnings are the new side's too, or have been dealt with.
    report.silence(Code::ALL);
    let new = session.load(slice::from_ref(&arguments.new), &mut report);
    let inventory = arguments.fleet.load(session, &mut report);
    if inventory.is_some() {
        check_namespaces(&old, &mut report);
        check_namespaces(&new, &mut report);
    }
    if !session.show(&report) {
        return Ok(Exit::Trouble);
    }

    let objects = diff::compare(&old, &new);
    let impacts = match &inventory {
        None => None,
        Some(_) if objects.is_empty() => Some(Vec::new()),
        Some(inventory) => Some(crate::plan::impact(
            &old,
            &new,
            inventory,
            arguments.fleet.now,
        )),
    };
    let comparison = Comparison { objects, impacts };
    match arguments.format {
        Format::Text => session.print([comparison.text()])?,
        Format::Json => session.print_json(&comparison.json())?,
        Format::Markdown => session.print([comparison.markdown()])?,
    }
    Exit::failure_if(!comparison.objects.is_empty()).now()
}
