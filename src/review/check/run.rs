//! Building all that lies below some paths, and judging the result.

use std::path::PathBuf;

use rustc_hash::FxHashSet;

use super::go_templates::{self, Fleet};
use super::references::{self, Context};
use super::{collisions, fights, hub_objects};
use crate::api::ocm::policy::Policy;
use crate::api::secret;
use crate::diagnostic::{Code, Report, Sources, Span};
use crate::files::{self, Resolved};
use crate::fleet::delivery::{self, Doubt, Exports};
use crate::project::{self, Build, Shipped, Workspace};
use crate::work;
use crate::yaml::Node;

/// How much was checked.
pub struct Checked {
    /// A generator counts once for each base directory that it is run from.
    pub generators: usize,
    pub written_policies: usize,
    /// What the exports do not settle about templates and fights.
    pub doubts: Vec<Doubt>,
    /// The files among the paths that no policy is built from.
    pub unused: Vec<PathBuf>,
}

/// Builds each root below the resolved paths, and reports what is wrong with it or with what it
/// ships.
pub fn check(
    workspace: &Workspace,
    paths: &[Resolved],
    fleet: Fleet,
    report: &mut Report,
) -> Checked {
    let reached = project::discover_users(workspace, paths, report);
    let (found, unused) = (reached.found, reached.unused);
    let builds = project::load_all(workspace, &found, project::load_traced);
    if builds.is_empty() && unused.is_empty() && !report.has_errors() {
        report.push(project::no_policy());
    }

    let others = found.iter().filter(|found| !found.holds_policies());
    let unbuilt: Vec<&Node> = others.flat_map(|found| &found.written).collect();
    let is_whole = is_whole_repository(workspace, paths);
    let context = Context::new(&builds, &unbuilt, is_whole);
    let reports = work::map(&Vec::from_iter(&builds), 2, |build| judge(build, &context));
    for own in reports {
        report.append(own);
    }
    collisions::check(&builds, report);
    // Beyond the paths, a kustomization may list one of these roots under `generators`.
    if is_whole {
        warn_of_idle_generators(&builds, report);
    }
    let (exports, sources) = (
        Exports::new(fleet.inventory),
        workspace.engine.files.sources,
    );
    let mut doubts = check_templates(&builds, (fleet, &exports), sources, report);
    doubts.extend(check_fights(&builds, (fleet, &exports), report));
    Checked {
        doubts,
        unused,
        ..count(&builds)
    }
}

fn check_fights(
    builds: &[Build],
    (fleet, exports): (Fleet, &Exports),
    report: &mut Report,
) -> Vec<Doubt> {
    let results = work::map(builds, 2, |it| fights::check(it, fleet, exports));
    let (found, doubts): (Vec<_>, Vec<_>) = results.into_iter().unzip();
    for diagnostic in delivery::merge(found.into_iter().flatten()) {
        report.push(diagnostic);
    }
    doubts.into_iter().flatten().collect()
}

fn check_templates(
    builds: &[Build],
    (fleet, exports): (Fleet, &Exports),
    sources: &Sources,
    report: &mut Report,
) -> Vec<Doubt> {
    let no_exports = Exports::new(None);
    let results = work::map(builds, 2, |build| {
        let (mut found, doubts) = go_templates::check(build, fleet, exports, sources);
        if fleet.inventory.is_some() {
            // A failure on the fleet's data ends a run before it meets the text's later mistakes.
            let no_fleet = Fleet {
                inventory: None,
                ..fleet
            };
            let (mut in_text, _) = go_templates::check(build, no_fleet, &no_exports, sources);
            let places: FxHashSet<Span> = found.iter().map(|each| each.span).collect();
            in_text.retain(|each| each.is_error() && !places.contains(&each.span));
            found.append(&mut in_text);
        }
        (found, doubts)
    });
    let (found, doubts): (Vec<_>, Vec<_>) = results.into_iter().unzip();
    let found = delivery::merge(found.into_iter().flatten());
    // Generation's quick look at a value says less than parsing it does.
    report.retain(|earlier| {
        earlier.code != Code::BrokenTemplate
            || !found
                .iter()
                .any(|each| each.code == Code::TemplateSyntax && earlier.span.contains(each.span))
    });
    for diagnostic in found {
        report.push(diagnostic);
    }
    doubts.into_iter().flatten().collect()
}

fn warn_of_idle_generators(builds: &[Build], report: &mut Report) {
    for shipped in builds.iter().flat_map(|each| &each.shipped) {
        if shipped.object.is_generator() {
            let message = "this generator is listed as a resource, so it is not run, and none \
                           of its policies ships";
            let warning = Code::NoEffect.at(shipped.span(), message);
            let warning = warning.help("in the kustomization, move it under `generators`");
            if !shipped.allows(&warning) {
                report.push(warning);
            }
        }
    }
}

fn judge<'a>(build: &'a Build, context: &Context<'a>) -> Report {
    let mut report = build.report.clone();
    // An overlay may have replaced the generator's namespace, so the final one is judged instead.
    if !build.has_failed() {
        report.silence(&[Code::InvalidNamespace]);
    }
    for own in work::map(&build.shipped, 4 * work::MANY, judge_object) {
        report.append(own);
    }
    references::check(build, context, &mut report);
    report
}

fn judge_object(shipped: &Shipped) -> Report {
    let ((), mut found) = Report::gather(|report| hub_objects::check(shipped, report));
    secret::conceal(&mut found, std::slice::from_ref(&shipped.object));
    let mut report = Report::default();
    for diagnostic in found
        .iter()
        .filter(|diagnostic| !shipped.allows(diagnostic))
    {
        let mut diagnostic = diagnostic.clone().or_at(shipped.span());
        // Without an origin, its place is only that of the kustomization.
        if shipped.origin.is_none() {
            diagnostic.message =
                format!("in {}: {}", shipped.object.identity(), diagnostic.message);
        }
        report.push(diagnostic);
    }
    report
}

/// Whether the paths take in all of the git repository that they lie in, or without one, the
/// directory of the run.
fn is_whole_repository(workspace: &Workspace, paths: &[Resolved]) -> bool {
    paths.iter().any(
        |path| match files::repository_of(workspace.engine.files.tree, &path.path) {
            Some(top) => top == path.path,
            None => workspace.start.directory().starts_with(&path.path),
        },
    )
}

fn count(builds: &[Build]) -> Checked {
    let (mut generators, mut policies) = (FxHashSet::default(), FxHashSet::default());
    for Build { found, .. } in builds {
        generators.extend(
            found
                .generators
                .iter()
                .map(|each| (each.document.span, each.document.name(), &each.base)),
        );
        policies.extend(
            found
                .written
                .iter()
                .filter_map(Policy::of)
                .map(|policy| policy.0.span),
        );
    }
    Checked {
        generators: generators.len(),
        written_policies: policies.len(),
        doubts: Vec::new(),
        unused: Vec::new(),
    }
}
