//! The Policy's own `remediationAction`, which the add-on writes over that of every template.

use crate::api::kube::names::is_templated;
use crate::api::ocm::action::Action;
use crate::api::ocm::api::POLICY_GROUP;
use crate::api::ocm::policy::Template;
use crate::api::ocm::vocabulary::{RemediationAction, Vocabulary};
use crate::diagnostic::{Code, Report};
use crate::yaml::Node;

const ENFORCEMENT_ACTION: &str = "enforcementAction";

/// The action of a manifest's object, which is no [`Template`] yet.
pub(super) fn remediation_action(object: &Node) -> &Node {
    &object["spec"][RemediationAction::FIELD]
}

/// Whether a constraint denies. Gatekeeper does unless it is told otherwise.
pub(super) fn denies(constraint: &Node) -> bool {
    let stated = &constraint["spec"][ENFORCEMENT_ACTION];
    stated.text().is_empty() || stated.text() == Action::Enforce.for_constraint()
}

pub(super) fn with_enforcement_action(constraint: &Node, action: impl Into<Node>) -> Node {
    constraint.with_path(&["spec", ENFORCEMENT_ACTION], action)
}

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
    let enforcement = Action::of(&action)
        .unwrap_or(Action::Inform)
        .for_constraint();
    let would_be_overwritten = |template: Template| {
        let stated = template.stated_action().text();
        template.is_constraint() && !stated.is_empty() && stated != enforcement
    };
    if !templates.iter().map(Template).any(would_be_overwritten) {
        return Some(action);
    }
    for item in templates {
        let template = Template(item);
        let word = if template.is_constraint() {
            enforcement
        } else if template.object().group() == POLICY_GROUP {
            action.text()
        } else {
            continue;
        };
        if template.object()["spec"].is_map() && template.stated_action().is_empty() {
            *item = item.with_path(&["objectDefinition", "spec", template.action_field()], word);
        }
    }
    None
}

/// The action that all templates with one spell alike.
fn common_action(templates: &[Node]) -> Option<Node> {
    let mut common: Option<&Node> = None;
    for template in templates.iter().map(Template) {
        let action = remediation_action(template.object());
        if !action.is_string() {
            continue;
        }
        match common {
            Some(first) if first.text() != action.text() => return None,
            None if !action.is_empty() => common = Some(action),
            _ => {}
        }
    }
    let action = common?;
    // The hub checks this field before it resolves any template.
    if is_templated(action.text()) {
        return None;
    }
    if Action::of(action) == Some(Action::InformOnly) {
        return Some("inform".into());
    }
    Some(action.clone())
}

/// The hub's webhook refuses a Policy in which neither it nor a ConfigurationPolicy has an action.
fn check_own_actions(templates: &[Node], report: &mut Report) {
    for template in templates.iter().map(Template) {
        if template.as_configuration_policy().is_some() && template.stated_action().is_empty() {
            let message = "the hub refuses this ConfigurationPolicy without an action";
            let help = "set its `spec.remediationAction`; the generator's does not reach into it";
            let error = Code::InvalidManifest.at(template.object().span, message);
            report.push(error.help(help));
        }
    }
}
