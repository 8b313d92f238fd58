//! The findings on one build's policies that go by where they are placed.

use rustc_hash::FxHashSet;

use super::across_policies::{self, Elsewhere};
use crate::api::ocm::policy::Policy;
use crate::diagnostic::{Code, Diagnostic, Sources, Span};
use crate::fleet::delivery::Resolver;
use crate::fleet::snapshot::Snapshot;
use crate::fleet::{Doubt, Fleet, template_findings};
use crate::project::Build;
use crate::review::fights::FightSearch;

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
    let (mut found, mut doubts) = go_templates(fleet, sources);
    let has_templates = fleet
        .policies
        .iter()
        .any(|it| Resolver::is_needed(it.policy));
    let no_clusters = Snapshot::empty(snapshot.now);
    if snapshot.knows_hub && has_templates {
        // A failure on the fleet's data ends a run before it meets the text's later mistakes.
        let (mut in_text, _) = go_templates(&Fleet::new(&build.objects, &no_clusters), sources);
        let places: FxHashSet<Span> = found.iter().map(|each| each.span).collect();
        in_text.retain(|each| each.is_error() && !places.contains(&each.span));
        found.append(&mut in_text);
    }
    // Where these go is not known, so only their text is judged.
    let mut unplaced = Vec::from_iter(build.sound.iter().map(|it| it.object.clone()));
    let all = build.shipped.iter().chain(&build.sound);
    unplaced.extend(all.filter_map(|it| Policy::around(&it.object)));
    if !unplaced.is_empty() {
        found.append(&mut go_templates(&Fleet::new(&unplaced, &no_clusters), sources).0);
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

fn go_templates(fleet: &Fleet, sources: &Sources) -> (Vec<Diagnostic>, Vec<Doubt>) {
    template_findings(
        fleet.policies.iter().map(|it| (fleet, it)),
        fleet.snapshot,
        sources,
    )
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
