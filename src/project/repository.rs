//! All the builds below some directories.

use std::collections::BTreeSet;
use std::path::Path;

use rustc_hash::FxHashSet;

use super::build::Build;
use super::found::Found;
use super::load::load;
use super::not_followed::NotFollowed;
use super::root::Root;
use super::roots::discover_all;
use super::settings::Settings;
use super::workspace::Workspace;
use crate::api::kube::object::Identity;
use crate::api::ocm::api::DESCRIPTION;
use crate::api::ocm::policy::Policy;
use crate::diagnostic::{Code, Diagnostic, Report, Span};
use crate::files::Resolved;
use crate::work;

/// Whether a resolved directory is to be searched for builds, and is not just one.
pub fn is_searched(workspace: &Workspace, directory: &Path) -> bool {
    !has_kustomization(workspace, directory) || Settings::is_root(workspace.engine.files, directory)
}

/// Whether a resolved directory has a kustomization, or a file that was meant to be one.
pub fn has_kustomization(workspace: &Workspace, directory: &Path) -> bool {
    let tree = workspace.engine.files.tree;
    tree.list(directory).unwrap_or_default().iter().any(|name| {
        let stem = Path::new(name).file_stem().unwrap_or_default();
        stem.eq_ignore_ascii_case("kustomization")
            && !tree
                .resolve(&directory.join(name))
                .is_ok_and(|it| it.is_directory())
    })
}

/// The builds below some directories. It is an error if there is none.
pub fn builds_below(
    workspace: &Workspace,
    directories: &[Resolved],
    report: &mut Report,
) -> Vec<Build> {
    let discovery = discover_all(workspace, directories, report);
    let found = discovery.found.iter().filter(|it| it.holds_policies());
    let builds = load_all(workspace, found, load);
    if builds.is_empty() && !directories.is_empty() && !report.has_errors() {
        report.push(no_policy(&discovery.not_followed));
    }
    builds
}

/// Builds some roots.
pub fn load_all<'a>(
    workspace: &Workspace,
    found: impl IntoIterator<Item = &'a Found>,
    load: fn(&Workspace, &Root) -> Build,
) -> Vec<Build> {
    let to_build = Vec::from_iter(found);
    let mut builds = work::map(&to_build, 2, |&found| Build {
        found: found.clone(),
        ..load(workspace, &found.root)
    });
    drop_rendered_copies(&mut builds);
    if builds.len() > 1 {
        for build in &mut builds {
            build.label = build.root().name();
        }
    }
    builds
}

/// Leaves out the files that hold a generator's output, such as golden files. Their mistakes are
/// the generator's.
fn drop_rendered_copies(builds: &mut Vec<Build>) {
    if !builds.iter().any(looks_rendered) {
        return;
    }
    let all = builds.iter().flat_map(|build| &build.shipped);
    let generated: FxHashSet<Identity> = all
        .filter(|shipped| shipped.generator().is_some())
        .map(|shipped| shipped.object.identity())
        .collect();
    builds.retain(|build| {
        let repeats_output = build
            .found
            .written
            .iter()
            .any(|object| generated.contains(&object.identity()));
        !(repeats_output && looks_rendered(build))
    });
}

/// Whether this is a lone file whose Policies all have the annotation that a generator writes even
/// when it is empty.
fn looks_rendered(build: &Build) -> bool {
    let Found {
        root,
        generators,
        written,
        ..
    } = &build.found;
    let mut policies = written.iter().filter_map(Policy::of).peekable();
    matches!(root, Root::Files(_))
        && generators.is_empty()
        && policies.peek().is_some()
        && policies.all(|policy| policy.0.annotations().get(DESCRIPTION).is_some())
}

/// The error for paths below which nothing ships.
pub fn no_policy(not_followed: &BTreeSet<NotFollowed>) -> Diagnostic {
    let error = Code::NotAGenerator.at(Span::NONE, "no PolicyGenerator was found, and no Policy");
    match not_followed.first() {
        Some(source) => error.help(format!(
            "sources such as {source} are not built; render them, and pipe the result to `check -`"
        )),
        None => error.help("name the files or directories that hold them"),
    }
}
