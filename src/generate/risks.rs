//! Warnings that need the finished policies.

use rustc_hash::{FxHashMap, FxHashSet};

use super::action::remediation_action;
use crate::api::ocm::action::Action;
use crate::api::ocm::policy::Policy as PolicyView;
use crate::diagnostic::{Code, Report, Spanned};
use crate::generate::config::{Choice, EVERY_CLUSTER_HELP, Generator, PlacementConfig, Policy};
use crate::yaml::{Node, Str, Text};

/// What these checks need to know of a template.
pub(super) struct TemplateSummary {
    kind: Text,
    name: Str,
    action: Option<Action>,
}

pub(super) fn summarize(policy: &Node) -> Vec<TemplateSummary> {
    let mut summaries = Vec::new();
    for template in PolicyView(policy).templates() {
        let object = template.object();
        summaries.push(TemplateSummary {
            kind: object.object_kind().into(),
            name: Spanned::new(object.name(), object["metadata"]["name"].span),
            action: Action::of(remediation_action(object)),
        });
    }
    summaries
}

/// `outlines` are those of the generator's policies, in order.
pub(super) fn check(
    generator: &Generator,
    summaries: &[Vec<TemplateSummary>],
    report: &mut Report,
) {
    let mut in_open_set = FxHashSet::default();
    for set in &generator.sets {
        if set.destination.falls_everywhere() {
            in_open_set.extend(set.members.iter().map(|name| name.as_str()));
        }
    }
    let mut owners = FxHashMap::default();
    for (policy, templates) in generator.policies.iter().zip(summaries) {
        if policy.options.disabled {
            continue;
        }
        let is_in_open_set = in_open_set.contains(policy.name.as_str());
        check_reach(policy, templates, is_in_open_set, report);
        check_enforcement_placement(policy, templates, report);
        for TemplateSummary { kind, name, .. } in templates {
            if let Some(other) = owners.insert((kind, &name.value), policy)
                && other.name != policy.name
                && surely_meet(other, policy, generator)
            {
                let message = format!(
                    "the policies `{}` and `{}` both have a {kind} named `{name}`",
                    other.name, policy.name
                );
                let help = "rename one, as they collide on any cluster that gets both";
                let span = name.span.or(policy.name.span);
                report.push(Code::TemplateNameShared.at(span, message).help(help));
            }
        }
    }
}

fn check_reach(
    policy: &Policy,
    templates: &[TemplateSummary],
    is_in_open_set: bool,
    report: &mut Report,
) {
    let falls_everywhere = policy.destination.falls_everywhere();
    let enforces = templates
        .iter()
        .any(|template| template.action == Some(Action::Enforce));
    if falls_everywhere && let Some(name) = &policy.destination.placement.name {
        let message = format!("this makes a new placement `{name}` that selects every cluster");
        let help =
            format!("to bind to one that exists, write `placementName`; {EVERY_CLUSTER_HELP}");
        report.push(Code::EveryCluster.at(name.span, message).help(help));
    } else if enforces && (falls_everywhere || is_in_open_set) {
        let name = &policy.name;
        let message = format!("`{name}` is enforced on every cluster, as no selector limits it");
        let help = format!("add one; {EVERY_CLUSTER_HELP}");
        report.push(Code::EveryCluster.at(name.span, message).help(help));
    }
}

/// A binding can only turn `inform` into `enforce`.
fn check_enforcement_placement(
    policy: &Policy,
    templates: &[TemplateSummary],
    report: &mut Report,
) {
    if policy.destination.enforcement.is_none() || templates.is_empty() {
        return;
    }
    let all_have = |action| templates.iter().all(|each| each.action == Some(action));
    let action = if all_have(Action::Enforce) {
        "enforce"
    } else if all_have(Action::InformOnly) {
        "informonly"
    } else {
        return;
    };
    let name = &policy.name;
    let message =
        format!("`enforcementPlacement` has no effect on `{name}`, which is `{action}` everywhere");
    let warning = Code::NoEffect.at(name.span, message);
    report.push(warning.help("use `remediationAction: inform`"));
}

/// Whether two policies share clusters whatever the fleet is like. `preview` finds the other
/// collisions.
fn surely_meet(a: &Policy, b: &Policy, generator: &Generator) -> bool {
    let others = placements_of(b, generator);
    let overlaps = |own| others.iter().any(|other| surely_overlap(own, other));
    placements_of(a, generator).into_iter().any(overlaps)
}

/// The placements that a policy is bound to, by itself or through its sets.
fn placements_of<'a>(policy: &'a Policy, generator: &'a Generator) -> Vec<&'a PlacementConfig> {
    let mut placements = Vec::new();
    for set in &generator.sets {
        let found = set
            .members
            .binary_search_by(|name| name.value.cmp(&policy.name));
        if set.destination.is_placed && found.is_ok() {
            placements.push(&*set.destination.placement);
        }
    }
    if policy.destination.is_placed {
        placements.push(&policy.destination.placement);
    }
    placements
}

fn surely_overlap(a: &PlacementConfig, b: &PlacementConfig) -> bool {
    if a.is_everywhere_by_omission() || b.is_everywhere_by_omission() {
        return true;
    }
    let target = written_target(a);
    target.is_some() && target == written_target(b)
}

fn written_target(placement: &PlacementConfig) -> Option<Node> {
    match &placement.target.as_ref()?.choice {
        Choice::Selector(selector) => Some(selector.written.clone()),
        Choice::File(text) | Choice::Existing(text) => Some(text.into()),
        Choice::Invalid => None,
    }
}
