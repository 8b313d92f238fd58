//! `build`.

use std::path::PathBuf;

use rustc_hash::FxHashMap;

use crate::cli::exit::Exit;
use crate::cli::output::text::headed_by_build;
use crate::cli::session::Session;
use crate::cli::sources;
use crate::diagnostic::Report;
use crate::files::{self, Resolved};
use crate::project::{self, Build};
use crate::{work, yaml};

#[derive(clap::Args)]
pub struct Arguments {
    /// A directory with a kustomization, or one to search for builds
    #[arg(value_name = "DIR", default_value = ".")]
    pub path: PathBuf,
}

pub fn run(session: &Session, arguments: &Arguments) -> anyhow::Result<Exit> {
    let mut report = Report::default();
    let builds = match report.accept(session.find(&arguments.path)) {
        Some(found) => load(session, found, &mut report)?,
        None => Vec::new(),
    };
    for build in &builds {
        report.append(build.report.clone());
        build.require_whole(&mut report);
    }
    if !session.show(&report) {
        return Ok(Exit::Failure);
    }
    for build in &builds {
        let mut parts = work::in_chunks(&build.objects, yaml::emit_document);
        if let Some(first) = parts.first_mut() {
            *first = headed_by_build(std::mem::take(first), &build.label);
        }
        session.print(parts)?;
    }
    Exit::Success.now()
}

fn load(session: &Session, found: Resolved, report: &mut Report) -> anyhow::Result<Vec<Build>> {
    anyhow::ensure!(
        found.is_directory(),
        "`{}` is not a directory; a generator file needs no command",
        files::display(&found.path)
    );
    if project::has_kustomization(&session.workspace, &found.path) {
        return Ok(vec![sources::load_one(session, &found.path)]);
    }
    report.append(session.settings_report.clone());
    let builds = project::builds_below(&session.workspace, &[found], report);
    // One stream goes to one hub, where two versions of an object would overwrite each other.
    let mut holders = FxHashMap::default();
    for build in &builds {
        for object in &build.objects {
            if let Some((earlier, first)) = holders.insert(object.identity(), (build, object))
                && first != object
            {
                anyhow::bail!(
                    "the builds `{}` and `{}` each have their own {}; name one of them",
                    earlier.label,
                    build.label,
                    object.identity()
                );
            }
        }
    }
    Ok(builds)
}
