//! What the controller refuses of an OperatorPolicy's `subscription` and `operatorGroup`, which its
//! CRD leaves open. Follows `buildSubscription` and `buildOperatorGroup` (config-policy-controller,
//! ecf24b4).

use super::managed_objects::is_placeholder;
use crate::api::kube::names::is_dns_label;
use crate::api::schema::{self, Required, Rules, table};
use crate::diagnostic::{Code, Diagnostic, Report};
use crate::yaml::Node;

pub fn mistakes(spec: &Node) -> Report {
    let (subscription, group) = (&spec["subscription"], &spec["operatorGroup"]);
    let mut report = Report::default();
    let mut add = |field: &str, errors: Vec<Diagnostic>| {
        for mut error in errors {
            error.message = format!(
                "the controller refuses this `{field}`, and installs nothing: {}",
                error.message
            );
            report.push(error);
        }
    };
    if subscription.is_map() {
        add("subscription", of_subscription(subscription));
    }
    if group.is_map() {
        add("operatorGroup", of_group(group, &subscription["namespace"]));
    }
    report
}

fn of_subscription(subscription: &Node) -> Vec<Diagnostic> {
    let own = subscription.without("namespace");
    let mut found = decoded(&own, "operators.coreos.com/v1alpha1", "Subscription");
    found.extend(lack_of_name(subscription, &found));
    for field in ["name", "namespace"] {
        let value = &subscription[field];
        let is_judged = value.is_string() && (field == "namespace" || !value.is_empty());
        if is_judged && !is_dns_label(value.text()) && !is_placeholder(value.text()) {
            let error = Code::InvalidName.at(
                value.span,
                format!("`{}` is not a valid `{field}`", value.text()),
            );
            found.push(error.help("use at most 63 lower-case letters, digits and `-`"));
        }
    }
    let approval = subscription.entry_in_any_case("installPlanApproval");
    if let Some(entry) = approval.filter(|it| !it.value.is_empty()) {
        let error = Code::UnknownField.at(entry.key_span, "it may not set `installPlanApproval`");
        found.push(
            error.help("remove it; `upgradeApproval` and `versions` decide what is approved"),
        );
    }
    found
}

fn of_group(group: &Node, namespace: &Node) -> Vec<Diagnostic> {
    let own = group.without("name").without("namespace");
    let mut found = decoded(&own, "operators.coreos.com/v1", "OperatorGroup");
    found.extend(lack_of_name(group, &found));
    let [own, wanted] = [&group["namespace"], namespace].map(Node::text);
    let is_known = |text: &str| !text.is_empty() && !is_placeholder(text);
    if is_known(own) && is_known(wanted) && own != wanted {
        let message = format!("its namespace `{own}` is not the subscription's");
        let error = Code::ConflictingFields.at(group["namespace"].span, message);
        found.push(
            error
                .related(namespace.span, "the subscription's")
                .help("remove `namespace`"),
        );
    }
    found
}

/// A misspelt or misplaced name is among `others` already.
fn lack_of_name(mapping: &Node, others: &[Diagnostic]) -> Option<Diagnostic> {
    let is_lacking = mapping["name"].is_empty() && others.is_empty();
    is_lacking.then(|| {
        Code::MissingField
            .at(mapping.span, "it has no `name`")
            .help("add `name`")
    })
}

fn decoded(fields: &Node, api_version: &str, kind: &str) -> Vec<Diagnostic> {
    let spec = table::schema(api_version, kind).and_then(|it| it.field("spec"));
    let rules = Rules {
        is_exact: false,
        required: Required::Nowhere,
        is_filled_later: is_placeholder,
        is_decoded_by_go: true,
        ..Rules::EXACT
    };
    schema::problems(fields, spec.expect("the table has OLM's kinds"), rules)
}
