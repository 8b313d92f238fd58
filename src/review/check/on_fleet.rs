//! The findings on one build's policies that go by where they are placed.

use rustc_hash::FxHashSet;

use super::across_policies::{self, Elsewhere};
use super::objects::ObjectSearch;
use super::{account, catalog, operator_groups, outage, release, rollout};
use crate::api::ocm::policy::Policy;
use crate::diagnostic::{Code, Diagnostic, Sources, Span};
use crate::fleet::delivery::Resolver;
use crate::fleet::{Doubt, Fleet, NO_EXAMINER, template_findings};
use crate::project::Build;
use crate::review::fights::FightSearch;

/// The checks that need only the fleet.
const RULES: [fn(&Fleet) -> Vec<Diagnostic>; 6] = [
    account::check,
    catalog::check,
    operator_groups::check,
    outage::check,
    release::check,
    rollout::check,
];

#[derive(Default)]
pub(super) struct FleetFindings {
    /// Those that several builds may have in one manifest.
    pub in_manifests: Vec<Diagnostic>,
    /// Those on how the policies go together.
    pub together: Vec<Diagnostic>,
    pub doubts: Vec<Doubt>,
}

pub(super) fn check(
    build: &Build,
    fleet: &Fleet,
    elsewhere: &Elsewhere,
    sources: &Sources,
) -> FleetFindings {
    let snapshot = fleet.snapshot;
    let (mut found, mut doubts) = templates_and_objects(fleet, sources);
    let has_templates = fleet
        .policies
        .iter()
        .any(|it| Resolver::is_needed(it.policy));
    let no_clusters = snapshot.without_clusters();
    if snapshot.knows_hub && has_templates {
        // A failure on the fleet's data ends a run before it meets the text's later mistakes.
        let bare = Fleet::new(&build.objects, &no_clusters);
        let policies = bare.policies.iter().map(|it| (&bare, it));
        let (mut in_text, _) = template_findings(policies, &no_clusters, sources, NO_EXAMINER);
        let places: FxHashSet<Span> = found.iter().map(|each| each.span).collect();
        in_text.retain(|each| each.is_error() && !places.contains(&each.span));
        found.append(&mut in_text);
    }
    // Where these go is not known, so only their text is judged.
    let mut unplaced = Vec::from_iter(build.sound.iter().map(|it| it.object.clone()));
    let all = build.shipped.iter().chain(&build.sound);
    unplaced.extend(all.filter_map(|it| Policy::around(&it.object)));
    if !unplaced.is_empty() {
        found.append(&mut templates_and_objects(&Fleet::new(&unplaced, &no_clusters), sources).0);
    }
    for rule in RULES {
        found.append(&mut rule(fleet));
    }
    let (mut fights, fight_doubts) = fights(fleet);
    found.append(&mut fights);
    for doubt in fight_doubts {
        let fight = Code::PoliciesFight.at(Span::NONE, "");
        let fight = fight.about_policies(vec![doubt.policy.clone()]);
        if !build.without_allowed(vec![fight]).is_empty() {
            doubts.push(doubt);
        }
    }
    FleetFindings {
        in_manifests: build.without_allowed(found),
        together: build.without_allowed(across_policies::check(fleet, elsewhere)),
        doubts,
    }
}

fn templates_and_objects(fleet: &Fleet, sources: &Sources) -> (Vec<Diagnostic>, Vec<Doubt>) {
    let search = ObjectSearch::new(fleet, sources);
    let (mut found, doubts) = template_findings(
        fleet.policies.iter().map(|it| (fleet, it)),
        fleet.snapshot,
        sources,
        &|reach, received, cluster, export| {
            search.on_resolved(reach.policy, received, cluster, export)
        },
    );
    found.append(&mut search.finish(&found));
    (found, doubts)
}

fn fights(fleet: &Fleet) -> (Vec<Diagnostic>, Vec<Doubt>) {
    let mut search = FightSearch::new(fleet);
    if search.is_idle() {
        return Default::default();
    }
    for audience in fleet.audiences() {
        search.on_any(&audience);
    }
    for (index, export) in fleet.snapshot.exports_in_turn().flatten() {
        search.on(index, export.as_deref());
    }
    search.finish()
}
