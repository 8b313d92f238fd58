//! What keeps TALM from rolling out the policies that have waves. Follows
//! openshift-kni/cluster-group-upgrades-operator (dacf199e).

use std::collections::BTreeMap;

use crate::api::ocm::api::{POLICY_GROUP, name_span};
use crate::api::ocm::policy::Policy;
use crate::diagnostic::{Code, Diagnostic};
use crate::fleet::Fleet;
use crate::fleet::delivery::is_unresolved;

pub(super) fn check(fleet: &Fleet) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    let mut by_name: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (position, policy) in fleet.policies.iter().map(|it| it.policy).enumerate() {
        if policy.wave().is_none() {
            continue;
        }
        let namesakes = by_name.entry(policy.name()).or_default();
        let obstacles = [
            invalid_wave(policy),
            other_template(policy),
            later_dependency(policy, fleet),
            namesake(position, namesakes, fleet),
        ];
        found.extend(
            obstacles
                .into_iter()
                .flatten()
                .map(|it| it.about_policies(vec![policy.full_name()])),
        );
        namesakes.push(position);
    }
    found
}

fn number(policy: Policy) -> Option<i64> {
    policy.wave()?.text().parse().ok()
}

fn invalid_wave(policy: Policy) -> Option<Diagnostic> {
    let wave = policy
        .wave()
        .filter(|it| number(policy).is_none() && !is_unresolved(it))?;
    let message = format!(
        "the wave `{}` is no whole number, so TALM starts no new cluster that gets this policy",
        wave.text()
    );
    Some(
        Code::StopsRollout
            .at(wave.span, message)
            .help("write one, such as \"10\", or remove the annotation"),
    )
}

fn other_template(policy: Policy) -> Option<Diagnostic> {
    let other = policy
        .templates()
        .find(|it| it.as_configuration_policy().is_none())?
        .object();
    let message = format!(
        "TALM refuses a policy with a wave that has a template of the kind `{}`",
        other.object_kind()
    );
    Some(
        Code::StopsRollout
            .at(name_span(other), message)
            .help("move it to a policy without a wave, and enforce that"),
    )
}

/// TALM goes by wave, and then by name.
fn later_dependency(policy: Policy, fleet: &Fleet) -> Option<Diagnostic> {
    let own = (number(policy)?, policy.name());
    policy.own_dependencies().find_map(|dependency| {
        let (kind, namespace, name) = dependency.awaited(policy.namespace()).parts();
        let is_awaited = kind == "Policy" && dependency.0.group() == POLICY_GROUP && dependency.0["compliance"].text() == "Compliant";
        let wave = number(fleet.policy(namespace, name).filter(|_| is_awaited)?.policy)?;
        let message = format!("`{name}` has the wave {wave}, so it comes after this policy that waits for it, and TALM refuses the rollout");
        let warning = Code::StopsRollout.at(dependency.name().span, message);
        ((wave, name) > own).then(|| warning.help("give this policy a later wave"))
    })
}

fn namesake(position: usize, earlier: &[usize], fleet: &Fleet) -> Option<Diagnostic> {
    let other = *earlier
        .iter()
        .find(|&&it| fleet.share_a_cluster(it, position))?;
    let [policy, other] = [position, other].map(|it| fleet.policies[it].policy);
    let message = format!(
        "a cluster gets `{}` from two namespaces, and TALM refuses a rollout in which a name is ambiguous",
        policy.name()
    );
    let warning = Code::StopsRollout
        .at(name_span(policy.0), message)
        .related(name_span(other.0), "the other");
    Some(warning.help("rename one"))
}
