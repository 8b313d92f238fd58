//! From the sources on a command line to builds.

use std::path::{Path, PathBuf};

use super::output::text::some_of;
use super::session::Session;
use crate::api::ocm::api::name_span;
use crate::api::ocm::cluster::ManagedCluster;
use crate::api::ocm::cluster_set::ClusterSet;
use crate::api::ocm::policy::Policy;
use crate::diagnostic::{Code, Diagnostic, Report, Span};
use crate::files::{EntryKind, Resolved};
use crate::fleet::check_namespaces;
use crate::fleet::snapshot::Snapshot;
use crate::generate::check_distinct;
use crate::project::{self, Build, Root, Supplier};
use crate::review::sharing::{share_hub, suppliers_beside};
use crate::yaml::Node;

pub const HELP: &str =
    "Repositories, kustomization directories, generator files, rendered YAML or `-`";

/// The builds of a command line. One that fails costs the command only its own policies.
pub struct Loaded {
    /// Those that are sound.
    pub builds: Vec<Build>,
    pub broken: Vec<Build>,
    searched: Vec<Resolved>,
}

/// Each build of the repositories among the paths. The other sources go to one hub, and so are
/// part of each. `report` gets the errors that leave no build to work on, and the warnings.
pub fn load(session: &Session, paths: &[PathBuf], report: &mut Report) -> Loaded {
    let (mut searched, mut named) = (Vec::new(), Vec::new());
    for path in paths {
        if let Some(directory) = repository(session, path) {
            searched.push(directory);
            continue;
        }
        let build = load_one(session, path);
        if is_file(session, path)
            && let Some(error) = misplaced_inventory(path, &build.objects)
        {
            report.push(error);
        }
        named.push(build);
    }
    let mut builds = project::builds_below(&session.workspace, &searched, report);
    if builds.is_empty() {
        builds.push(if named.is_empty() {
            Build::empty()
        } else {
            named.remove(0)
        });
    }
    for other in &named {
        report.append(other.report.clone());
    }
    for build in &mut builds {
        if !build.has_failed() && paths.len() > 1 {
            named.iter().for_each(|other| build.add(other));
            check_distinct(&build.objects, report);
        }
    }
    let mut loaded = Loaded {
        builds,
        broken: Vec::new(),
        searched,
    };
    loaded.set_aside_broken(report);
    for build in &loaded.builds {
        report.append(build.report.clone());
    }
    loaded
}

impl Loaded {
    fn set_aside_broken(&mut self, report: &mut Report) {
        self.broken
            .extend(self.builds.extract_if(.., |it| it.has_failed()));
        if self.builds.is_empty() {
            for build in self.broken.drain(..) {
                report.append(build.report);
            }
        }
    }

    /// Puts the builds on the hub of a snapshot, where each finds what the others supply.
    pub fn put_on(&mut self, session: &Session, snapshot: &mut Snapshot, report: &mut Report) {
        for build in self.builds.iter_mut().filter(|_| snapshot.knows_hub) {
            check_namespaces(&build.objects, &mut build.report);
        }
        self.set_aside_broken(report);
        if report.has_errors() {
            return;
        }
        let mut notes = share_hub(
            &session.workspace,
            &self.searched,
            &mut self.builds,
            snapshot,
        );
        for build in &self.builds {
            if let Some(config) = build.other_plugins.first() {
                let message = "not followed, as another plugin is never run";
                notes.push(session.sources().located(config.span, message));
            }
        }
        notes.dedup();
        notes.iter().for_each(|note| session.note(note));
    }

    pub fn suppliers(&self, session: &Session) -> Vec<Supplier> {
        suppliers_beside(&session.workspace, &self.searched, &self.builds)
    }

    /// The errors of the builds that are left out.
    pub fn failures(&self) -> Report {
        let mut report = Report::default();
        for build in &self.broken {
            report.append(build.report.clone());
        }
        report
    }

    /// Says which builds the output lacks, and whether there are any.
    pub fn note_broken(&self, session: &Session) -> bool {
        if !self.broken.is_empty() {
            let names = some_of(self.broken.iter().map(|it| it.label.as_str()), 5);
            session.note(&format!("left out, because of the errors: {names}"));
        }
        !self.broken.is_empty()
    }
}

/// The directory that a path names, if it is to be searched for builds.
pub fn repository(session: &Session, path: &Path) -> Option<Resolved> {
    let found = session.find(path).ok().filter(Resolved::is_directory)?;
    (path != "-" && project::is_searched(&session.workspace, &found.path)).then_some(found)
}

/// The build of a kustomization's directory, a file or a pipe.
pub fn load_one(session: &Session, path: &Path) -> Build {
    let workspace = &session.workspace;
    match session.find(path).ok().filter(|_| path != "-") {
        Some(found) if found.is_directory() => {
            project::load(workspace, &Root::Kustomization(found.path))
        }
        Some(found) if found.kind == EntryKind::File => {
            project::load(workspace, &Root::Files(vec![found.path]))
        }
        _ => project::load_documents(workspace, session.documents(path)),
    }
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
