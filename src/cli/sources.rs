//! From the sources on a command line to the objects that go to each hub.

use std::path::{Path, PathBuf};

use super::session::Session;
use crate::api::ocm::api::name_span;
use crate::api::ocm::cluster::ManagedCluster;
use crate::api::ocm::cluster_set::ClusterSet;
use crate::api::ocm::policy::Policy;
use crate::diagnostic::{Code, Diagnostic, Report, Span};
use crate::files::{EntryKind, Resolved};
use crate::generate::check_distinct;
use crate::project::{self, Root, Settings};
use crate::yaml::Node;

pub const HELP: &str =
    "Repositories, kustomization directories, generator files, rendered YAML or `-`";

/// Objects that are applied to a hub together.
pub struct Bundle {
    /// The build, where there are several; otherwise empty.
    pub build: String,
    pub objects: Vec<Node>,
}

/// One bundle for each build of the repositories among the paths. The other sources go to one hub,
/// and so are part of each.
pub fn load(session: &Session, paths: &[PathBuf], report: &mut Report) -> Vec<Bundle> {
    let (mut repositories, mut common) = (Vec::new(), Vec::new());
    for path in paths {
        if let Some(directory) = repository(session, path) {
            repositories.push(directory);
            continue;
        }
        let loaded = load_one(session, path, report);
        if is_file(session, path)
            && let Some(error) = misplaced_inventory(path, &loaded)
        {
            report.push(error);
        }
        common.extend(loaded);
    }
    let mut bundles = builds_below(session, &repositories, report);
    if bundles.is_empty() {
        bundles.push(Bundle {
            build: String::new(),
            objects: Vec::new(),
        });
    }
    for bundle in &mut bundles {
        bundle.objects.extend(common.iter().cloned());
        if paths.len() > 1 {
            check_distinct(&bundle.objects, report);
        }
    }
    bundles
}

/// The directory that a path names, if it is to be searched for builds and is not just one.
pub fn repository(session: &Session, path: &Path) -> Option<Resolved> {
    let workspace = &session.workspace;
    let found = session.find(path).ok().filter(Resolved::is_directory)?;
    let is_searched = !has_kustomization(session, &found.path)
        || Settings::is_root(workspace.engine.files, &found.path);
    (is_searched && path != Path::new("-")).then_some(found)
}

/// Whether a resolved directory has a kustomization, or a file that was meant to be one.
pub fn has_kustomization(session: &Session, directory: &Path) -> bool {
    let names = session.workspace.engine.files.tree.list(directory);
    names.unwrap_or_default().iter().any(|name| {
        let stem = Path::new(name).file_stem();
        stem.is_some_and(|stem| stem.eq_ignore_ascii_case("kustomization"))
    })
}

/// The builds that `check` would find. It is an error if there is none.
pub fn builds_below(
    session: &Session,
    directories: &[Resolved],
    report: &mut Report,
) -> Vec<Bundle> {
    let workspace = &session.workspace;
    let found = project::discover(workspace, directories, report);
    let shipments = project::ship(workspace, &found, project::load);
    if shipments.is_empty() && !directories.is_empty() && !report.has_errors() {
        report.push(project::no_policy());
    }
    let are_several = shipments.len() > 1;
    let mut bundles = Vec::new();
    for shipment in shipments {
        let build = are_several.then(|| shipment.found.root.name());
        bundles.push(Bundle {
            build: build.unwrap_or_default(),
            objects: shipment.build.into_objects(report),
        });
    }
    bundles
}

/// The objects of a kustomization's directory, a file or a pipe.
pub fn load_one(session: &Session, path: &Path, report: &mut Report) -> Vec<Node> {
    let workspace = &session.workspace;
    let found = session.find(path).ok().filter(|_| path != Path::new("-"));
    let build = match found {
        Some(found) if found.is_directory() => {
            project::load(workspace, &Root::Kustomization(found.path))
        }
        Some(found) if found.kind == EntryKind::File => {
            project::load(workspace, &Root::Files(vec![found.path]))
        }
        _ => {
            let documents = report.accept(session.documents(path)).unwrap_or_default();
            project::load_documents(workspace, &documents)
        }
    };
    build.into_objects(report)
}

/// Sources without a policy would pass for ones with which all complies.
pub fn require_policies(bundles: &[Bundle], report: &mut Report) {
    let is_policy = |object| Policy::of(object).is_some() || Policy::around(object).is_some();
    let mut objects = bundles.iter().flat_map(|bundle| &bundle.objects);
    if !objects.any(is_policy) && !report.has_errors() {
        let error = Code::NotAGenerator.at(Span::NONE, "the sources have no policy");
        report.push(error.help("name a repository, a kustomization, a generator or Policies"));
    }
}

/// Whether a source is a file, or a pipe that stands for one as in `<(kubectl get ...)`.
fn is_file(session: &Session, path: &Path) -> bool {
    path != Path::new("-") && !session.find(path).is_ok_and(|found| found.is_directory())
}

/// In `--inventory a.yaml b.yaml` the second file is a source, whose clusters would not count.
fn misplaced_inventory(path: &Path, objects: &[Node]) -> Option<Diagnostic> {
    // Generators have run by now, and each makes at least one Policy.
    if objects.iter().any(|object| Policy::of(object).is_some()) {
        return None;
    }
    let telltale = objects
        .iter()
        .find(|object| ManagedCluster::of(object).is_some() || ClusterSet::of(object).is_some())?;
    let (path, kind) = (path.display(), telltale.object_kind());
    let message =
        format!("the source `{path}` looks like an inventory: it has a {kind} and no Policy");
    let help = format!(
        "repeat --inventory for each file: `--inventory {path}`; \
         if it ships with the policies, list it in their kustomization"
    );
    let error = Code::InvalidInventory.at(name_span(telltale), message);
    Some(error.help(help))
}
