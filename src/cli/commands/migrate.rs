//! `migrate`.

use std::path::PathBuf;

use anyhow::Context;

use crate::cli::exit::Exit;
use crate::cli::inventory;
use crate::cli::output::migration;
use crate::cli::session::Session;
use crate::diagnostic::Report;
use crate::files::{self, transaction};
use crate::migrate::{self, Options, Tolerations};

#[derive(clap::Args)]
pub struct Arguments {
    /// The files or directories to migrate
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// Change the files; without this, only the diff is printed
    #[arg(long)]
    write: bool,
    /// Which taints the new Placements tolerate
    #[arg(long, value_enum, default_value = "all")]
    tolerations: Tolerations,
    #[command(flatten)]
    fleet: inventory::Arguments,
}

pub fn run(session: &Session, arguments: &Arguments) -> anyhow::Result<Exit> {
    arguments.fleet.require_inventory_for_spokes(session)?;
    let mut report = Report::default();
    let paths = session.find_all(&arguments.paths, &mut report);
    let snapshot = arguments.fleet.load(session, &mut report);
    if report.has_errors() {
        session.show(&report);
        return Ok(Exit::Failure);
    }
    if let Some(journal) = paths
        .iter()
        .find_map(|path| transaction::find_journal(&path.path))
    {
        let name = files::display(&journal);
        anyhow::ensure!(
            arguments.write,
            "`{name}` shows that a migration was cut short; run it again with --write"
        );
        transaction::recover(&journal)
            .with_context(|| format!("cannot undo the unfinished migration in `{name}`"))?;
    }
    let exports = session.find_all(arguments.fleet.files(session), &mut Report::default());
    let options = Options {
        tolerations: arguments.tolerations,
        inventory: snapshot.knows_hub.then_some(&snapshot.inventory),
        exports: &Vec::from_iter(exports.into_iter().map(|file| file.path)),
        now: arguments.fleet.now,
    };
    let plan = migrate::plan(&session.workspace, &paths, &options, &mut report);
    let may_proceed = !report.has_errors();
    report.append(plan.obstacles.clone());
    let is_complete = session.show(&report);
    if !may_proceed {
        return Ok(Exit::Failure);
    }
    let mut parts = migration::patches(&plan.changes);
    if arguments.write {
        migrate::write(&plan.changes, &plan.interims, &paths)?;
    }
    parts.push(migration::summary(
        &plan,
        &options,
        arguments.write,
        session.sources(),
    ));
    session.print(parts)?;
    Ok(Exit::failure_if(!is_complete))
}
