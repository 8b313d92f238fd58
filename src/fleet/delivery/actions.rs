//! What templates mean for a preview: a `remediationAction` for each cluster, and failures.

use super::received::Received;
use super::resolver::{Resolver, Surroundings};
use super::survey::{Exports, survey};
use crate::api::ocm::policy::{Policy, Template};
use crate::diagnostic::{Diagnostic, Sources};
use crate::fleet::placement::{Outcome, PolicyReach, Preview};
use crate::fleet::snapshot::{Cluster, Overlay};
use crate::template::HOLE;
use crate::work;
use crate::yaml::Node;

const NO_ACTION: &str = "its `remediationAction` is a hub template that fails or is undetermined";

/// Corrects the outcomes of the policies whose action is a hub template, and returns the errors of
/// all templates.
pub fn follow_actions(
    preview: &mut Preview,
    exports: &Exports,
    objects: &[Node],
    now: Option<jiff::Timestamp>,
    sources: &Sources,
) -> Vec<Diagnostic> {
    let templated = |&index: &usize| Resolver::is_needed(preview.policies[index].policy);
    let indexes = Vec::from_iter((0..preview.policies.len()).filter(templated));
    let hub = Overlay::new(objects, &exports.hub);
    let surroundings = Surroundings {
        hub: &hub,
        now,
        shows_secrets: false,
    };
    let clusters = preview.clusters;
    let results = work::map(&indexes, 2, |&index| {
        let (reach, mut outcomes) = (&preview.policies[index], Vec::new());
        let has_templated_action = reach.policy.templates().any(has_templated_action);
        let (diagnostics, _) = survey(
            reach.policy,
            (clusters, &reach.outcomes),
            (surroundings, exports),
            sources,
            |cluster, received| {
                if has_templated_action {
                    outcomes.push((cluster, outcome(reach, clusters, cluster, received)));
                }
            },
        );
        (diagnostics, outcomes)
    });
    let mut errors = Vec::new();
    for (index, (diagnostics, outcomes)) in indexes.into_iter().zip(results) {
        errors.extend(diagnostics.into_iter().filter(Diagnostic::is_error));
        for (cluster, outcome) in outcomes {
            preview.policies[index].correct(cluster, outcome.ok_or(NO_ACTION));
        }
    }
    errors
}

fn has_templated_action(template: Template) -> bool {
    template.stated_action().text().contains("{{hub")
}

/// `None` if it depends on an action that is not known.
fn outcome(
    reach: &PolicyReach,
    clusters: &[Cluster],
    index: usize,
    received: &Received,
) -> Option<Outcome> {
    let outcome_if_unknown_is = |stand_in: &str| {
        let mut templates = Vec::new();
        for (position, template) in reach.policy.templates().enumerate() {
            let path = ["objectDefinition", "spec", template.action_field()];
            let known = received[position].known_parts.as_ref();
            let action = known.map(|object| &object["spec"][template.action_field()]);
            templates.push(match action {
                _ if !has_templated_action(template) => template.0.clone(),
                Some(action) if !action.text().contains(HOLE) => {
                    template.0.with_path(&path, action)
                }
                _ if template.is_constraint() && stand_in == "enforce" => {
                    template.0.with_path(&path, "deny")
                }
                _ => template.0.with_path(&path, stand_in),
            });
        }
        let policy = reach.policy.with_templates(templates);
        reach.outcome_as(Policy(&policy), clusters, index)
    };
    let outcome = outcome_if_unknown_is("enforce");
    (outcome == outcome_if_unknown_is("informonly")).then_some(outcome)
}
