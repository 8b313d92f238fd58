//! From the sources on a command line to builds.

use std::path::{Path, PathBuf};

use super::session::Session;
use crate::api::ocm::api::name_span;
use crate::api::ocm::cluster::ManagedCluster;
use crate::api::ocm::cluster_set::ClusterSet;
use crate::api::ocm::policy::Policy;
use crate::diagnostic::{Code, Diagnostic, Report, Span};
use crate::files::{EntryKind, Resolved};
use crate::generate::check_distinct;
use crate::project::{self, Build, Root};
use crate::yaml::Node;

pub const HELP: &str =
    "Repositories, kustomization directories, generator files, rendered YAML or `-`";

/// Each build of the repositories among the paths. The other sources go to one hub, and so are
/// part of each.
pub fn load(session: &Session, paths: &[PathBuf], report: &mut Report) -> Vec<Build> {
    let (mut repositories, mut common) = (Vec::new(), Build::empty());
    for path in paths {
        if let Some(directory) = repository(session, path) {
            repositories.push(directory);
            continue;
        }
        let loaded = load_one(session, path, report);
        if is_file(session, path)
            && let Some(error) = misplaced_inventory(path, &loaded.objects)
        {
            report.push(error);
        }
        common.add(&loaded);
    }
    let mut builds = project::builds_below(&session.workspace, &repositories, report);
    if builds.is_empty() {
        builds.push(Build::empty());
    }
    for build in &mut builds {
        build.add(&common);
        if paths.len() > 1 {
            check_distinct(&build.objects, report);
        }
    }
    builds
}

/// The directory that a path names, if it is to be searched for builds.
pub fn repository(session: &Session, path: &Path) -> Option<Resolved> {
    let found = session.find(path).ok().filter(Resolved::is_directory)?;
    (path != "-" && project::is_searched(&session.workspace, &found.path)).then_some(found)
}

/// The build of a kustomization's directory, a file or a pipe. Its diagnostics go into `report`.
pub fn load_one(session: &Session, path: &Path, report: &mut Report) -> Build {
    let workspace = &session.workspace;
    let build = match session.find(path).ok().filter(|_| path != "-") {
        Some(found) if found.is_directory() => {
            project::load(workspace, &Root::Kustomization(found.path))
        }
        Some(found) if found.kind == EntryKind::File => {
            project::load(workspace, &Root::Files(vec![found.path]))
        }
        _ => project::load_documents(workspace, session.documents(path)),
    };
    report.append(build.report.clone());
    build
}

/// Sources without a policy would pass for ones with which all complies.
pub fn require_policies(builds: &[Build], report: &mut Report) {
    let is_policy = |object| Policy::of(object).is_some() || Policy::around(object).is_some();
    let mut objects = builds.iter().flat_map(|build| &build.objects);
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
