//! Mistakes in a written placement after which the hub selects something else, or nothing.

use super::placement::Placement;
use super::placement_rule::PlacementRule;
use super::placement_shape::{unknown_field, unknown_field_risk};
use super::selector::hub_selector;
use crate::api::kube::names::is_templated;
use crate::diagnostic::{Code, Diagnostic, Report};
use crate::yaml::Node;

/// Warns of the mistakes in a placement of either kind.
pub fn check_selectors(object: &Node, report: &mut Report) {
    if let Some(entry) = unknown_field(object) {
        let warning = Code::SuspectSelector.at(entry.key_span, unknown_field_risk(entry));
        report.push(warning.help("check its spelling and its indentation"));
        return;
    }
    if object["spec"].is_null() {
        let message = "the hub refuses a placement without a `spec`";
        let warning = Code::SuspectSelector.at(object.span, message);
        report.push(warning.help("add one"));
    }
    let conditions = PlacementRule::of(object).and_then(|it| it.conditions().ok());
    for condition in conditions.into_iter().flatten() {
        let status = &condition.0["status"];
        if status.is_string()
            && !matches!(status.text(), "True" | "False" | "Unknown")
            && !is_templated(status.text())
        {
            let message = format!(
                "no cluster has a condition whose status is `{}`, so this selects none",
                status.text()
            );
            let warning = Code::SuspectSelector.at(status.span, message);
            report.push(warning.help("write \"True\", \"False\" or \"Unknown\", in plain quotes"));
        }
    }
    let selectors = match PlacementRule::of(object) {
        Some(rule) => vec![rule.stated_selector()],
        None => Placement(object).selectors(),
    };
    for selector in selectors {
        let Err(invalid) = hub_selector(selector) else {
            continue;
        };
        for mistake in invalid.mistakes() {
            report.push(Diagnostic {
                code: Code::SuspectSelector,
                message: format!(
                    "the hub will not select what this says: {}",
                    mistake.message
                ),
                ..mistake
            });
        }
    }
}
