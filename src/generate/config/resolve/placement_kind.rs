//! Whether a generator uses Placements or PlacementRules.

use crate::api::ocm::api::PlacementKind;
use crate::diagnostic::{Code, Report, Spanned};
use crate::generate::config::model::{PlacementConfig, Policy, PolicySetConfig};

/// The one kind of placement that a generator uses. `asked` is its `placementKind`.
pub(super) fn placement_kind(
    asked: Option<Spanned<PlacementKind>>,
    policies: &[Policy],
    sets: &[PolicySetConfig],
    report: &mut Report,
) -> PlacementKind {
    let placements = placements(policies, sets);
    let mut targets = placements.iter().filter_map(|each| each.target.as_ref());
    let (kind, field, span) = if let Some(asked) = asked {
        (asked.value, "placementKind", asked.span)
    } else if let Some(first) = targets.next() {
        (first.kind, first.field, first.span)
    } else {
        return PlacementKind::Placement;
    };
    if let Some(other) = targets.find(|target| target.kind != kind) {
        let message = format!(
            "`{}` gives a {}, but `{field}` gives a {}",
            other.field,
            other.kind.name(),
            kind.name()
        );
        let help = "one generator uses one kind; `placementKind: Placement` makes the legacy \
                    selectors give Placements";
        report.push(Code::ConflictingFields.at(other.span, message).help(help));
    } else if kind == PlacementKind::PlacementRule {
        let message = format!("`{field}` uses a PlacementRule, which is deprecated");
        let help = "`policy-generator migrate` moves it to a Placement on the same clusters";
        report.push(Code::LegacyPlacement.at(span, message).help(help));
        for placement in placements {
            if let Some((field, span)) = placement.refinement() {
                let message = format!("a PlacementRule has no `{field}`");
                let help = "move this generator to Placements with `policy-generator migrate`";
                report.push(Code::ConflictingFields.at(span, message).help(help));
            }
        }
    }
    kind
}

fn placements<'a>(policies: &'a [Policy], sets: &'a [PolicySetConfig]) -> Vec<&'a PlacementConfig> {
    let of_policies = policies.iter().map(|policy| &policy.destination);
    let of_sets = sets.iter().map(|set| &set.destination);
    let mut placements = Vec::new();
    for destination in of_policies.chain(of_sets) {
        placements.push(&*destination.placement);
        placements.extend(destination.enforcement.as_deref());
    }
    placements
}
