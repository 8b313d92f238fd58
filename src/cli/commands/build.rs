//! `build`.

use std::path::PathBuf;

use rustc_hash::FxHashMap;

use crate::cli::exit::Exit;
use crate::cli::output::text::headed_by_build;
use crate::cli::session::Session;
use crate::cli::sources::{self, Bundle};
use crate::diagnostic::Report;
use crate::files::{self, Resolved};
use crate::{work, yaml};

#[derive(clap::Args)]
pub struct Arguments {
    /// A directory with a kustomization, or one to search for builds
    #[arg(value_name = "DIR", default_value = ".")]
    pub path: PathBuf,
}

pub fn run(session: &Session, arguments: &Arguments) -> anyhow::Result<Exit> {
    let mut report = Report::default();
    let bundles = match report.accept(session.find(&arguments.path)) {
        Some(found) => load(session, found, &mut report)?,
        None => Vec::new(),
    };
    if !session.show(&report) {
        return Ok(Exit::Failure);
    }
    for bundle in &bundles {
        let mut parts = work::in_chunks(&bundle.objects, yaml::emit_document);
        if let Some(first) = parts.first_mut() {
            *first = headed_by_build(std::mem::take(first), &bundle.build);
        }
        session.print(parts)?;
    }
    Exit::Success.now()
}

fn load(session: &Session, found: Resolved, report: &mut Report) -> anyhow::Result<Vec<Bundle>> {
    anyhow::ensure!(
        found.is_directory(),
        "`{}` is not a directory; a generator file needs no command",
        files::display(&found.path)
    );
    if sources::has_kustomization(session, &found.path) {
        return Ok(vec![Bundle {
            build: String::new(),
            objects: sources::load_one(session, &found.path, report),
        }]);
    }
    report.append(session.settings_report.clone());
    let bundles = sources::builds_below(session, &[found], report);
    // One stream goes to one hub, where two versions of an object would overwrite each other.
    let mut holders = FxHashMap::default();
    for bundle in &bundles {
        for object in &bundle.objects {
            if let Some((earlier, first)) = holders.insert(object.identity(), (bundle, object))
                && first != object
            {
                anyhow::bail!(
                    "the builds `{}` and `{}` each have their own {}; name one of them",
                    earlier.build,
                    bundle.build,
                    object.identity()
                );
            }
        }
    }
    Ok(bundles)
}
