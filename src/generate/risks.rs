//! Warnings that need the finished policies.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::config::{Choice, EVERY_CLUSTER_HELP, Generator, Placement, Policy, PolicySet};
use crate::diagnostic::{Code, Report, Spanned};
use crate::yaml::{Node, Str, Text};

/// What these checks need to know of a template.
pub(super) struct Outline {
    kind: Text,
    name: Str,
    /// In lower case.
    action: Text,
}

pub(super) fn outline(policy: &Node) -> Vec<Outline> {
    let outline = |object: &Node| Outline {
        kind: object.object_kind().into(),
        name: Spanned::new(object.name(), object["metadata"]["name"].span),
        action: Text::from(object["spec"]["remediationAction"].text()).to_ascii_lowercase(),
    };
    policy["spec"]["policy-templates"]
        .items()
        .iter()
        .map(|template| outline(&template["objectDefinition"]))
        .collect()
}

/// `outlines` are those of the generator's policies, in order.
pub(super) fn check(generator: &Generator, outlines: &[Vec<Outline>], report: &mut Report) {
    let open_sets = generator
        .sets
        .iter()
        .filter(|set| set.destination.falls_everywhere());
    let in_open_set: FxHashSet<&str> = open_sets
        .flat_map(|set| &set.members)
        .map(|name| name.as_str())
        .collect();
    let mut owners = FxHashMap::default();
    for (policy, templates) in generator
        .policies
        .iter()
        .zip(outlines)
        .filter(|(policy, _)| !policy.options.disabled)
    {
        let all_have_action = |action: &str| {
            !templates.is_empty() && templates.iter().all(|template| template.action == action)
        };
        let enforces = templates
            .iter()
            .any(|template| template.action == "enforce");
        check_reach(
            policy,
            enforces,
            in_open_set.contains(policy.name.as_str()),
            report,
        );
        if policy.destination.enforcement.is_some()
            && let Some(action) = ["enforce", "informonly"]
                .into_iter()
                .find(|action| all_have_action(action))
        {
            let message = format!(
                "`enforcementPlacement` has no effect on `{}`, which is `{action}` everywhere",
                policy.name
            );
            report.push(
                Code::NoEffect
                    .at(policy.name.span, message)
                    .help("use `remediationAction: inform`"),
            );
        }
        for Outline { kind, name, .. } in templates {
            if let Some(other) = owners
                .insert((kind, &name.value), policy)
                .filter(|other| other.name != policy.name && surely_meet(other, policy, generator))
            {
                let message = format!(
                    "the policies `{}` and `{}` both have a {kind} named `{name}`",
                    other.name, policy.name
                );
                let warning = Code::TemplateNameShared.at(name.span.or(policy.name.span), message);
                report.push(
                    warning.help("rename one, as they collide on any cluster that gets both"),
                );
            }
        }
    }
}

fn check_reach(policy: &Policy, enforces: bool, is_in_open_set: bool, report: &mut Report) {
    let falls_everywhere = policy.destination.falls_everywhere();
    if let Some(name) = policy
        .destination
        .placement
        .name
        .as_ref()
        .filter(|_| falls_everywhere)
    {
        let warning = Code::EveryCluster.at(
            name.span,
            format!("this makes a new placement `{name}` that selects every cluster"),
        );
        report.push(warning.help(format!(
            "to bind to one that exists, write `placementName`; {EVERY_CLUSTER_HELP}"
        )));
    } else if enforces && (falls_everywhere || is_in_open_set) {
        let warning = Code::EveryCluster.at(
            policy.name.span,
            format!(
                "`{}` is enforced on every cluster, as no selector limits it",
                policy.name
            ),
        );
        report.push(warning.help(format!("add one; {EVERY_CLUSTER_HELP}")));
    }
}

/// Whether two policies share clusters whatever the fleet is like. `preview` finds the other
/// collisions.
fn surely_meet(a: &Policy, b: &Policy, generator: &Generator) -> bool {
    let routes = |policy: &'_ Policy| {
        let holds_it = |set: &&PolicySet| {
            set.members
                .binary_search_by(|name| name.value.cmp(&policy.name))
                .is_ok()
        };
        let destinations = generator
            .sets
            .iter()
            .filter(holds_it)
            .map(|set| &set.destination)
            .chain([&policy.destination]);
        destinations
            .filter(|destination| destination.is_placed)
            .map(|destination| destination.placement.clone())
            .collect::<Vec<_>>()
    };
    let written = |placement: &Placement| match &placement.target.as_ref()?.choice {
        Choice::Selector(selector) => Some(selector.written.clone()),
        Choice::File(text) | Choice::Existing(text) => Some(text.into()),
        Choice::Invalid => None,
    };
    let overlap = |a: &Placement, b: &Placement| {
        a.is_everywhere_by_omission()
            || b.is_everywhere_by_omission()
            || (written(a).is_some() && written(a) == written(b))
    };
    let others = routes(b);
    routes(a)
        .iter()
        .any(|a| others.iter().any(|b| overlap(a, b)))
}
