//! Building all that lies below some paths, and judging the result.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::PathBuf;

use rustc_hash::FxHashSet;

use super::across_policies::{self, Elsewhere};
use super::references::{self, Context};
use super::release::{self, NeededRelease};
use super::{across_builds, on_fleet, placements};
use crate::api::admission::hub;
use crate::api::ocm::api::PlacementKey;
use crate::api::ocm::binding::Binding;
use crate::api::ocm::policy::Policy;
use crate::api::secret;
use crate::diagnostic::{Code, Report, Sources};
use crate::files::{self, Resolved};
use crate::fleet::snapshot::Snapshot;
use crate::fleet::{Doubt, Fleet, FleetOptions, delivery};
use crate::project::{self, Build, Found, NotFollowed, Root, Shipped, Workspace};
use crate::review::preview;
use crate::review::sharing::share_hub;
use crate::work;
use crate::yaml::Node;

/// How much was checked.
#[derive(Default)]
pub struct Checked {
    /// A generator counts once for each base directory that it is run from.
    pub generators: usize,
    pub written_policies: usize,
    /// What the exports do not settle about templates and fights.
    pub doubts: Vec<Doubt>,
    /// What else is undetermined, in whole sentences.
    pub notes: Vec<String>,
    /// The files among the paths that no policy is built from.
    pub unused: Vec<PathBuf>,
    pub failed_builds: Vec<String>,
    pub not_followed: BTreeSet<NotFollowed>,
    /// `None` if the hub's release is known, or if any will do.
    pub needed_release: Option<NeededRelease>,
}

/// Builds each root below the resolved paths, and reports what is wrong with it or with what it
/// ships. `piped` has the builds that came through pipes.
pub fn check(
    workspace: &Workspace,
    paths: &[Resolved],
    piped: Vec<Build>,
    snapshot: &mut Snapshot,
    report: &mut Report,
) -> Checked {
    let reached = project::discover_users(workspace, paths, report);
    let (found, unused) = (reached.found, reached.unused);
    let reviewed = found.iter().filter(|it| it.is_reviewed());
    let mut builds = project::load_all(workspace, reviewed, project::load_traced);
    builds.extend(piped);
    let mut notes = share_hub(workspace, paths, &mut builds, snapshot);
    if !snapshot.knows_hub {
        // With an inventory, the policies that go by these are listed as undetermined.
        let open = builds.iter().flat_map(|it| &it.borrowed.undetermined);
        let placements = open.filter(|(identity, _)| identity.kind.starts_with("Placement"));
        notes.extend(BTreeSet::from_iter(placements.map(|it| {
            format!("where some policies go is undetermined: {}", it.1)
        })));
    }
    let snapshot = &*snapshot;
    if builds.is_empty() && unused.is_empty() && !report.has_errors() {
        report.push(project::no_policy(&reached.not_followed));
    }

    let others = found.iter().filter(|found| !found.is_reviewed());
    let unbuilt: Vec<&Node> = others.flat_map(|found| &found.written).collect();
    let is_whole = is_whole_repository(workspace, paths);
    let context = Context::new(&builds, &unbuilt, is_whole);
    let reports = work::map(&Vec::from_iter(&builds), 2, |build| judge(build, &context));
    for own in reports {
        report.append(own);
    }
    judge_bound_placements(&found, &builds, report);
    across_builds::check(&builds, report);
    // Beyond the paths, a kustomization may list one of these roots under `generators`.
    if is_whole {
        warn_of_idle_generators(&builds, report);
    }
    let fleets = work::map(&Vec::from_iter(&builds), 2, |&it| {
        let options = FleetOptions {
            borrowed: Some(&it.borrowed),
            ..FleetOptions::default()
        };
        Fleet::with(&it.objects, snapshot, options)
    });
    let mut beyond = Vec::new();
    if let Some(top) = workspace
        .settings
        .root
        .as_ref()
        .filter(|_| snapshot.knows_hub && !is_whole)
        && fleets.iter().any(|it| it.dependencies.has_unknown())
    {
        beyond = project::discover(
            workspace,
            &[Resolved::directory(top)],
            &mut Report::default(),
        );
        let checked = BTreeSet::from_iter(found.iter().map(|it| &it.root));
        beyond.retain(|it| !checked.contains(&it.root));
    }
    let mut elsewhere = Elsewhere::new(&builds, &fleets, &unbuilt);
    let failed = builds
        .iter()
        .filter(|it| it.has_failed())
        .map(|it| &it.found);
    elsewhere
        .unbuilt_words
        .extend(failed.chain(&beyond).flat_map(Found::words));
    let doubts = check_on_fleet(
        &builds,
        snapshot,
        &elsewhere,
        workspace.engine.files.sources,
        report,
    );
    let mut needed_release = None;
    if snapshot.release.is_none() {
        needed_release = release::needed_by(&builds);
    }
    Checked {
        needed_release,
        doubts,
        notes,
        unused,
        not_followed: reached.not_followed,
        ..count(&builds)
    }
}

fn check_on_fleet(
    builds: &[Build],
    snapshot: &Snapshot,
    elsewhere: &Elsewhere,
    sources: &Sources,
    report: &mut Report,
) -> Vec<Doubt> {
    let (mut found, mut together, mut doubts) = (Vec::new(), Vec::new(), Vec::new());
    let pairs = Vec::from_iter(builds.iter().zip(elsewhere.fleets));
    let check = |&(build, fleet): &_| on_fleet::check(build, fleet, elsewhere, sources);
    for mut own in work::map(&pairs, 2, check) {
        found.append(&mut own.in_manifests);
        together.append(&mut own.together);
        doubts.append(&mut own.doubts);
    }
    let found = delivery::merge(found);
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
    let clusters = snapshot.clusters();
    together.extend(preview::on_clusters(
        clusters,
        &Vec::from_iter(0..clusters.len()),
    ));
    across_policies::report(together, report);
    doubts
}

/// A placement outside the builds may be an application's, so it counts only if a binding names it.
fn judge_bound_placements(found: &[Found], builds: &[Build], report: &mut Report) {
    let mut judged = FxHashSet::default();
    for build in builds {
        let placements = build
            .objects
            .iter()
            .filter(|it| it.placement_kind().is_some());
        judged.extend(placements.map(|it| it.span));
    }
    let objects = builds
        .iter()
        .flat_map(|it| it.objects.iter().chain(&it.borrowed.objects));
    let bound = LazyCell::new(|| {
        FxHashSet::from_iter(objects.filter_map(|it| Binding::of(it)?.placement()))
    });
    let alone = found.iter().filter(|it| matches!(it.root, Root::Files(_)));
    let borrowed = builds.iter().flat_map(|it| &it.borrowed.objects);
    for object in alone.flat_map(|it| &it.written).chain(borrowed) {
        if PlacementKey::of(object).is_some_and(|key| bound.contains(&key))
            && judged.insert(object.span)
        {
            report.append(judge_object(&Shipped::unchanged(object.clone(), None)));
        }
    }
}

fn warn_of_idle_generators(builds: &[Build], report: &mut Report) {
    for shipped in builds.iter().flat_map(|each| &each.shipped) {
        if shipped.object.makes_policies() {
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
    for objects in [&build.shipped, &build.sound] {
        for own in work::map(objects, 4 * work::MANY, judge_object) {
            report.append(own);
        }
    }
    if build.sound.is_empty()
        && build
            .report
            .iter()
            .any(|it| it.code == Code::KustomizeFailed)
    {
        report.append(judge_as_written(&build.found));
    }
    references::check(build, context, &mut report);
    report
}

/// The mistakes in the objects of a build that kustomize has failed on. A patch may add or replace a
/// value, so only those count that it would have to remove.
fn judge_as_written(found: &Found) -> Report {
    let mut report = Report::default();
    for object in found
        .written
        .iter()
        .filter(|it| !delivery::mentions(it, "$patch"))
    {
        report.append(judge_object(&Shipped::unchanged(object.clone(), None)));
    }
    report.retain(|it| matches!(it.code, Code::UnknownField | Code::SuspectSelector));
    report
}

fn judge_object(shipped: &Shipped) -> Report {
    let mut found = Report::default();
    hub::check(shipped.as_sent(), &mut found);
    if let Some(kind) = shipped.object.placement_kind()
        && !found.has_errors()
    {
        placements::check(shipped, kind, &mut found);
    }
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
    for Build { found, objects, .. } in builds {
        let templates = objects.iter().filter(|it| Policy::around(it).is_some());
        policies.extend(templates.map(|it| it.span));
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
        failed_builds: Vec::from_iter(
            builds
                .iter()
                .filter(|it| it.has_failed())
                .map(|it| it.root().name()),
        ),
        ..Checked::default()
    }
}
