//! Whether a generator uses Placements or PlacementRules.

use crate::config::model::Destination;
use crate::diagnostic::{Code, Report, Spanned};
use crate::ocm::api::PlacementKind;

/// The one kind of placement that a generator uses. `asked` is its `placementKind`.
pub(super) fn placement_kind<'a>(
    asked: Option<Spanned<PlacementKind>>,
    destinations: impl Iterator<Item = &'a Destination> + Clone,
    report: &mut Report,
) -> PlacementKind {
    let placements = || {
        destinations.clone().flat_map(|destination| {
            [&destination.placement]
                .into_iter()
                .chain(&destination.enforcement)
        })
    };
    let targets = || {
        placements()
            .filter_map(|placement| placement.target.as_ref())
            .map(|target| (target.kind, target.field, target.span))
    };
    let asked = asked.map(|kind| (kind.value, "placementKind", kind.span));
    let Some((kind, field, span)) = asked.or_else(|| targets().next()) else {
        return PlacementKind::Placement;
    };
    if let Some((other, other_field, other_span)) = targets().find(|(other, ..)| *other != kind) {
        let message = format!(
            "`{other_field}` gives a {}, but `{field}` gives a {}",
            other.name(),
            kind.name()
        );
        let help = "one generator uses one kind; `placementKind: Placement` makes the legacy \
                    selectors give Placements";
        report.push(Code::ConflictingFields.at(other_span, message).help(help));
    } else if kind == PlacementKind::PlacementRule {
        let warning = Code::LegacyPlacement.at(
            span,
            format!("`{field}` uses a PlacementRule, which is deprecated"),
        );
        report.push(
            warning.help("`policy-generator migrate` moves it to a Placement on the same clusters"),
        );
        placements()
            .filter_map(|placement| placement.unfit_for_rule())
            .for_each(|error| report.push(error));
    }
    kind
}
