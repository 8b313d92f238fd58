//! Rules that involve more than one field.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::model::{Dependency, Destination, Generator, Manifest, Policy};
use super::sets;
use crate::diagnostic::{Code, Report, Span, Spanned};
use crate::kube::names;
use crate::ocm::api::PlacementKind;
use crate::yaml::Str;

pub(super) fn validate(generator: &Generator, report: &mut Report) {
    let namespace = &generator.namespace;
    // An outer kustomization may still replace the namespace.
    if !namespace.is_empty() && !names::is_dns_label(namespace) {
        let warning = Code::InvalidNamespace.at(
            namespace.span,
            format!("`{namespace}` is not a valid namespace"),
        );
        report.push(warning.help("use at most 63 lower-case letters, digits and `-`"));
    }
    check_unique(
        generator.policies.iter().map(|policy| &policy.name),
        "policies",
        report,
    );
    check_unique(
        generator.sets.iter().map(|set| &set.name),
        "policy sets",
        report,
    );
    for policy in &generator.policies {
        if namespace.len() + 1 + policy.name.len() > names::LABEL_LENGTH {
            let message = format!(
                "`{namespace}.{}` is longer than the 63 bytes that the hub allows",
                policy.name
            );
            report.push(
                Code::InvalidName
                    .at(policy.name.span, message)
                    .help("shorten the name or the namespace"),
            );
        }
        for manifest in &policy.manifests {
            check_manifest(policy, manifest, report);
        }
    }
    check_dependencies(generator, report);
    sets::validate(generator, report);
    super::merged_rules::validate(generator, report);
}

/// The one kind of placement that a generator uses. `asked` is its `placementKind`.
pub(super) fn placement_kind<'a>(
    asked: Option<Spanned<PlacementKind>>,
    destinations: impl Iterator<Item = &'a Destination> + Clone,
    report: &mut Report,
) -> PlacementKind {
    let placements = || {
        destinations.clone().flat_map(|destination| {
            [&destination.placement]
                .into_iter()
                .chain(&destination.enforcement)
        })
    };
    let targets = || {
        placements()
            .filter_map(|placement| placement.target.as_ref())
            .map(|target| (target.kind, target.field, target.span))
    };
    let asked = asked.map(|kind| (kind.value, "placementKind", kind.span));
    let Some((kind, field, span)) = asked.or_else(|| targets().next()) else {
        return PlacementKind::Placement;
    };
    if let Some((other, other_field, other_span)) = targets().find(|(other, ..)| *other != kind) {
        let message = format!(
            "`{other_field}` gives a {}, but `{field}` gives a {}",
            other.name(),
            kind.name()
        );
        let help = "one generator uses one kind; `placementKind: Placement` makes the legacy \
                    selectors give Placements";
        report.push(Code::ConflictingFields.at(other_span, message).help(help));
    } else if kind == PlacementKind::PlacementRule {
        let warning = Code::LegacyPlacement.at(
            span,
            format!("`{field}` uses a PlacementRule, which is deprecated"),
        );
        report.push(
            warning.help("`policy-generator migrate` moves it to a Placement on the same clusters"),
        );
        placements()
            .filter_map(|placement| placement.unfit_for_rule())
            .for_each(|error| report.push(error));
    }
    kind
}

fn check_unique<'a>(names: impl Iterator<Item = &'a Str>, what: &str, report: &mut Report) {
    let mut seen = FxHashSet::default();
    for name in names.filter(|name| !seen.insert(name.as_str())) {
        report.push(
            Code::DuplicateName
                .at(name.span, format!("two {what} are named `{name}`"))
                .help("rename one"),
        );
    }
}

fn check_manifest(policy: &Policy, manifest: &Manifest, report: &mut Report) {
    let (own, shared) = (&*manifest.template, &*policy.template);
    if let Some(dependency) = own
        .extra_dependencies
        .first()
        .filter(|_| policy.options.order_manifests.value)
    {
        let error = Code::ConflictingFields.at(
            dependency.name.span,
            "`extraDependencies` cannot be combined with `orderManifests`",
        );
        report.push(error.help("keep one of the two"));
    }
    if !policy.options.consolidate_manifests || Arc::ptr_eq(&manifest.template, &policy.template) {
        return;
    }
    let differences = [
        (
            "remediationAction",
            !own.remediation_action
                .eq_ignore_ascii_case(&shared.remediation_action),
        ),
        (
            "severity",
            !own.severity.eq_ignore_ascii_case(&shared.severity),
        ),
        (
            "pruneObjectBehavior",
            own.prune_object_behavior != shared.prune_object_behavior,
        ),
        (
            "evaluationInterval",
            own.evaluation_interval != shared.evaluation_interval,
        ),
        ("customMessage", own.custom_message != shared.custom_message),
        (
            "namespaceSelector",
            own.namespace_selector != shared.namespace_selector,
        ),
        (
            "extraDependencies",
            own.extra_dependencies != shared.extra_dependencies,
        ),
        ("ignorePending", own.ignore_pending != shared.ignore_pending),
    ];
    for (field, _) in differences.into_iter().filter(|(_, differs)| *differs) {
        let message = format!(
            "this manifest's `{field}` differs from its policy's, but they share one \
             ConfigurationPolicy"
        );
        let help =
            format!("set `{field}` on the policy, or set `consolidateManifests: false` there");
        report.push(
            Code::ConflictingFields
                .at(manifest.path.span, message)
                .help(help),
        );
    }
}

/// What must come about before a policy can be anything but pending.
fn awaited(policy: &Policy) -> impl Iterator<Item = &Dependency> {
    let templates = policy
        .manifests
        .iter()
        .map(|manifest| &manifest.template)
        .filter(|template| !template.ignore_pending.value);
    let all = policy
        .dependencies
        .iter()
        .chain(templates.flat_map(|template| &*template.extra_dependencies));
    all.filter(|dependency| dependency.compliance != "Pending")
}

fn check_dependencies(generator: &Generator, report: &mut Report) {
    let policies = &generator.policies;
    if policies
        .iter()
        .all(|policy| awaited(policy).next().is_none())
    {
        return;
    }
    let index_of: FxHashMap<&str, usize> = policies
        .iter()
        .enumerate()
        .map(|(index, policy)| (policy.name.as_str(), index))
        .collect();
    let sets: FxHashMap<&str, &[Str]> = generator
        .sets
        .iter()
        .map(|set| (set.name.as_str(), &set.members[..]))
        .collect();
    let local = |dependency: &Dependency| -> Vec<(usize, Span)> {
        let is_local = dependency
            .namespace
            .as_ref()
            .is_none_or(|namespace| *namespace == generator.namespace.value);
        let names = match &*dependency.kind {
            "Policy" if is_local => std::slice::from_ref(&dependency.name),
            "PolicySet" if is_local => sets
                .get(dependency.name.as_str())
                .copied()
                .unwrap_or_default(),
            _ => &[],
        };
        names
            .iter()
            .filter_map(|name| Some((*index_of.get(name.as_str())?, dependency.name.span)))
            .collect()
    };
    let edges: Vec<Vec<_>> = policies
        .iter()
        .map(|policy| awaited(policy).flat_map(local).collect())
        .collect();
    for (policy, edges) in policies
        .iter()
        .zip(&edges)
        .filter(|(policy, _)| !policy.options.disabled)
    {
        for &(index, span) in edges
            .iter()
            .filter(|(index, _)| policies[*index].options.disabled)
        {
            let message = format!(
                "`{}` waits for `{}`, which is disabled, so it never applies",
                policy.name, policies[index].name
            );
            report.push(
                Code::WaitsForDisabled
                    .at(span, message)
                    .help("enable that policy, or drop the dependency"),
            );
        }
    }
    if let Some((cycle, span)) = find_cycle(&edges) {
        let names: Vec<_> = cycle
            .iter()
            .chain(&cycle[..1])
            .map(|&index| policies[index].name.as_str())
            .collect();
        let error = Code::DependencyCycle.at(
            span,
            format!(
                "a cycle of dependencies would wait for ever: {}",
                names.join(" -> ")
            ),
        );
        report.push(
            error.help(
                "remove one; `dependencies: []` keeps a policy from inheriting the default's",
            ),
        );
    }
}

/// The policies on a cycle, and the dependency that closes it. Not recursive, as chains can be very
/// long.
fn find_cycle(edges: &[Vec<(usize, Span)>]) -> Option<(Vec<usize>, Span)> {
    let mut unfollowed: Vec<_> = edges.iter().map(|edges| edges.iter()).collect();
    let mut is_on_path = vec![false; edges.len()];
    for start in 0..edges.len() {
        let mut path = vec![start];
        while let Some(&current) = path.last() {
            is_on_path[current] = true;
            match unfollowed[current].next() {
                Some(&(next, span)) if is_on_path[next] => {
                    return Some((
                        path.into_iter()
                            .skip_while(|&index| index != next)
                            .collect(),
                        span,
                    ));
                }
                Some(&(next, _)) => path.push(next),
                None => {
                    is_on_path[current] = false;
                    path.pop();
                }
            }
        }
    }
    None
}
