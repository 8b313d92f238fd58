//! `build`.

use std::path::PathBuf;

use crate::cli::exit::Exit;
use crate::cli::session::Session;
use crate::diagnostic::Report;
use crate::project::{self, Root};
use crate::{work, yaml};

#[derive(clap::Args)]
pub struct Arguments {
    /// A directory with a kustomization
    #[arg(value_name = "DIR", default_value = ".")]
    pub directory: PathBuf,
}

pub fn run(session: &Session, arguments: &Arguments) -> anyhow::Result<Exit> {
    let mut report = Report::default();
    let mut objects = Vec::new();
    if let Some(found) = report.accept(session.find(&arguments.directory)) {
        let name = arguments.directory.display();
        anyhow::ensure!(
            found.is_directory(),
            "`{name}` is not a directory; a generator file needs no command"
        );
        objects = project::load(&session.workspace, &Root::Kustomization(found.path))
            .into_objects(&mut report);
    }
    if !session.show(&report) {
        return Ok(Exit::Failure);
    }
    session.print(work::in_chunks(&objects, yaml::emit_document))?;
    Exit::Success.now()
}
