//! `build`.

use std::path::{Path, PathBuf};

use crate::cli::Exit;
use crate::cli::output::text;
use crate::cli::session::Session;
use crate::diagnostic::{Code, Report, Span};
use crate::files::Files;
use crate::kube::object::{expand_lists, is_object_list};
use crate::project::Project;
use crate::project::build as render;
use crate::yaml::Node;

#[derive(clap::Args)]
pub struct Arguments {
    /// A directory with a kustomization
    #[arg(value_name = "DIR", default_value = ".")]
    kustomization: PathBuf,
}

pub fn run(session: Session, arguments: &Arguments) -> anyhow::Result<Exit> {
    let mut report = Report::default();
    let objects = match report.accept(session.find(&arguments.kustomization)) {
        Some(found) if found.is_directory() => {
            render::build(session.engine, &found.path, &mut report)
        }
        Some(_) => anyhow::bail!(
            "`{}` is not a directory; a generator file needs no command",
            arguments.kustomization.display()
        ),
        None => Vec::new(),
    };
    if session.show(&report) {
        text::print_objects(objects)
    } else {
        Ok(Exit::Failure)
    }
}

/// The objects of several sources, which may not hold different objects of one name.
pub fn sources(session: Session, paths: &[PathBuf], report: &mut Report) -> Vec<Node> {
    let objects: Vec<Node> = paths
        .iter()
        .flat_map(|path| source(session, path, report))
        .collect();
    crate::generate::check_distinct(&objects, report);
    objects
}

/// The objects of a kustomization directory, a generator file, rendered YAML or `-`.
fn source(session: Session, path: &Path, report: &mut Report) -> Vec<Node> {
    let found = session.find(path).ok().filter(|_| path != Path::new("-"));
    if let Some(directory) = found.as_ref().filter(|found| found.is_directory()) {
        return render::build(session.engine, &directory.path, report);
    }
    let documents = report.accept(session.documents(path)).unwrap_or_default();
    let documents = expand_lists(&documents, is_object_list);
    let (generators, mut objects): (Vec<_>, Vec<_>) =
        documents.into_iter().partition(Node::is_generator);
    if let Some(stray) = objects
        .iter()
        .find(|object| object.object_kind().is_empty() || object.object_kind() == "Kustomization")
    {
        let error = Code::InvalidManifest.at(stray.span, "this is not a Kubernetes object");
        report.push(
            error.help("give a kustomization's directory, a generator file or rendered objects"),
        );
    }
    if !generators.is_empty() {
        let base = found.and_then(|file| base_of(session, &file.path, &generators[0]));
        objects.extend(session.engine.generate_all::<Node>(
            &generators,
            base.as_deref().unwrap_or(session.directory),
            report,
        ));
    }
    objects
}

/// Where the paths of a generator file start: at the kustomization that lists it, else beside the file if its first
/// manifest is there. `None` leaves it at `-C` or the working directory.
fn base_of(session: Session, file: &Path, generator: &Node) -> Option<PathBuf> {
    let files: &Files = session.engine.files;
    let own = file.parent().filter(|_| !session.has_chosen_directory)?;
    let first_policy = generator["policies"].items().first()?;
    let manifest = first_policy["manifests"].items().first()?["path"].text();
    let beside = || {
        files
            .resolve(own, manifest, Span::NONE)
            .is_ok()
            .then(|| own.to_path_buf())
    };
    Project::lister_of(files, file).or_else(beside)
}
