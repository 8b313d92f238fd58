//! The Policy's own `remediationAction`, which the add-on writes over that of every template.

use crate::diagnostic::{Code, Report};
use crate::kube::names::is_templated;
use crate::ocm::api::{CONSTRAINT_GROUP, POLICY_GROUP};
use crate::yaml::Node;

/// The action of a Policy with these items of `policy-templates`, if it gets one.
///
/// It gets none where that would overwrite the `enforcementAction` that a constraint states. The
/// templates that would have relied on it then get it themselves: a constraint with no action at
/// all would deny.
pub(super) fn settle(templates: &mut [Node], report: &mut Report) -> Option<Node> {
    let Some(action) = common_action(templates) else {
        check_own_actions(templates, report);
        return None;
    };
    let enforcement = if action.text().eq_ignore_ascii_case("enforce") {
        "deny"
    } else {
        "warn"
    };
    let would_be_overwritten = |template: &Node| {
        let object = &template["objectDefinition"];
        let stated = object["spec"]["enforcementAction"].text();
        object.group() == CONSTRAINT_GROUP && !stated.is_empty() && stated != enforcement
    };
    if !templates.iter().any(would_be_overwritten) {
        return Some(action);
    }
    for template in templates {
        let object = &template["objectDefinition"];
        let (field, value) = match object.group() {
            CONSTRAINT_GROUP => ("enforcementAction", enforcement),
            POLICY_GROUP => ("remediationAction", action.text()),
            _ => continue,
        };
        if object["spec"].is_map() && object["spec"][field].is_empty() {
            *template = template.with_path(&["objectDefinition", "spec", field], value);
        }
    }
    None
}

/// The action that all templates with one spell alike.
fn common_action(templates: &[Node]) -> Option<Node> {
    let actions = templates
        .iter()
        .map(|template| &template["objectDefinition"]["spec"]["remediationAction"]);
    let mut actions = actions
        .filter(|action| action.is_string())
        .skip_while(|action| action.is_empty());
    let first = actions.next()?;
    // The hub checks this field before it resolves any template.
    if is_templated(first.text()) || actions.any(|action| action.text() != first.text()) {
        return None;
    }
    if first.text().eq_ignore_ascii_case("informonly") {
        return Some("inform".into());
    }
    Some(first.clone())
}

/// The hub's webhook refuses a Policy in which neither it nor a ConfigurationPolicy has an action.
fn check_own_actions(templates: &[Node], report: &mut Report) {
    for object in templates
        .iter()
        .map(|template| &template["objectDefinition"])
    {
        if object.is_a(POLICY_GROUP, "ConfigurationPolicy")
            && object["spec"]["remediationAction"].is_empty()
        {
            let error = Code::InvalidManifest.at(
                object.span,
                "the hub refuses this ConfigurationPolicy without an action",
            );
            report.push(
                error.help(
                    "set its `spec.remediationAction`; the generator's does not reach into it",
                ),
            );
        }
    }
}
