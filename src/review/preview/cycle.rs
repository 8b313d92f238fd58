//! Templates that wait for each other.

use crate::api::ocm::api::name_span;
use crate::api::ocm::dependency::{Edge, cycle_error};
use crate::diagnostic::Diagnostic;
use crate::fleet::Fleet;

/// A cycle of templates that each wait for the next to be Compliant. Generation has refused one
/// among the policies of one generator.
pub fn cycle(fleet: &Fleet) -> Option<Diagnostic> {
    let (mut first_numbers, mut templates) = (Vec::new(), Vec::new());
    for (reach, waits) in fleet.policies.iter().zip(&fleet.dependencies.waits) {
        first_numbers.push(templates.len());
        templates.extend(
            reach
                .policy
                .templates()
                .zip(waits)
                .map(|it| (reach.policy, it)),
        );
    }
    let mut edges = Vec::new();
    for (policy, (_, waits)) in &templates {
        let mut own = Vec::new();
        for wait in waits.iter().filter(|it| it.dependency.wants_compliant()) {
            // Of several providers, another may be the one on the cluster.
            let ([provider], true) = (
                &wait.providers[..],
                wait.is_in_sources && !policy.is_disabled(),
            ) else {
                continue;
            };
            let awaited = fleet.policies[provider.policy].policy;
            let span = wait.dependency.name().span.or(name_span(policy.0));
            for position in provider.positions(awaited.templates().count()) {
                if provider.template.is_some() || !awaited.template(position).ignores_pending() {
                    let to = first_numbers[provider.policy] + position;
                    own.push(Edge { to, span });
                }
            }
        }
        edges.push(own);
    }
    cycle_error(&edges, |number| {
        let (policy, (template, _)) = templates[number];
        match policy.templates().count() {
            1 => policy.name().into(),
            _ => format!("{} (template {})", policy.name(), template.object().name()),
        }
    })
}
