//! A policy that prunes, on a placement that lets go of a cluster for as long as it is unavailable.

use crate::api::ocm::api::{PlacementKind, UNAVAILABLE_TAINT, UNREACHABLE_TAINT};
use crate::api::ocm::configuration_policy::Pruning;
use crate::api::ocm::policy::Template;
use crate::api::ocm::taint::{Taint, Toleration};
use crate::diagnostic::{Code, Diagnostic};
use crate::fleet::Fleet;
use crate::map;
use crate::yaml::Node;

pub(super) fn check(fleet: &Fleet) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for reach in &fleet.policies {
        let policy = reach.policy;
        if !policy
            .templates()
            .any(|it| prunes(it) && reach.may_enforce(it))
        {
            continue;
        }
        for route in reach.routes.all.iter().filter(|it| it.places) {
            let Some(spec) = &route.schedule.spec else {
                continue;
            };
            let help = match route.placement.kind {
                PlacementKind::Placement if !tolerates_outage(spec) => format!(
                    "add `tolerations` with `operator: Exists` for the keys `{UNAVAILABLE_TAINT}` and `{UNREACHABLE_TAINT}`"
                ),
                PlacementKind::PlacementRule if asks_for_availability(spec) => {
                    "remove its `clusterConditions`".into()
                }
                _ => continue,
            };
            let message = "a cluster that is unavailable for a while leaves this placement, and a policy on it then prunes its objects";
            let warning = Code::OutagePrunes.at(route.span, message).help(help);
            found.push(warning.about_policies(vec![policy.full_name()]));
        }
    }
    found
}

fn prunes(template: Template) -> bool {
    let pruning = template.as_configuration_policy().map(|it| it.pruning());
    matches!(pruning, Some(Pruning::All | Pruning::IfCreated))
}

/// A toleration with a time limit is a choice, so it counts.
fn tolerates_outage(spec: &Node) -> bool {
    let written = spec["tolerations"].items().iter();
    let tolerations = Vec::from_iter(written.filter_map(|it| Toleration::try_from(it).ok()));
    [UNAVAILABLE_TAINT, UNREACHABLE_TAINT]
        .into_iter()
        .all(|key| {
            let taint = Taint::from(&map! { "key" => key, "effect" => "NoSelect" });
            tolerations
                .iter()
                .any(|it| it.tolerates(&taint, None) != Some(false))
        })
}

fn asks_for_availability(spec: &Node) -> bool {
    let mut conditions = spec["clusterConditions"].items().iter();
    conditions.any(|it| {
        it["type"].text() == "ManagedClusterConditionAvailable" && it["status"].text() == "True"
    })
}
