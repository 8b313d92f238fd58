//! The mistakes with policy sets that put a policy on every cluster.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::config::model::{Choice, Generator, Placement, Policy, PolicySet};
use crate::diagnostic::{Code, Names, Report};
use crate::yaml::{self, Node, Str};

/// How to say that every cluster is meant.
pub const EVERY_CLUSTER_HELP: &str =
    "for every cluster on purpose, write `placement: {labelSelector: {matchLabels: {}}}`";

pub(super) fn validate(generator: &Generator, report: &mut Report) {
    let policies: FxHashMap<&str, &Policy> = generator
        .policies
        .iter()
        .map(|policy| (policy.name.as_str(), policy))
        .collect();
    if generator.sets.is_empty() {
        return;
    }
    let policy_names = Names::new(generator.policies.iter().map(|policy| policy.name.as_str()));
    let declared_names = Names::new(
        generator
            .sets
            .iter()
            .take_while(|set| set.is_declared)
            .map(|set| set.name.as_str()),
    );
    for set in &generator.sets {
        let meant = declared_names
            .near(&set.name)
            .take(usize::from(!set.is_declared))
            .next();
        if !meant.is_some_and(|index| check_set_name(set, &generator.sets[index], report))
            && set.destination.falls_everywhere()
        {
            check_narrow_members(set, &policies, report);
        }
        let members: FxHashSet<&str> = set.members.iter().map(|name| name.as_str()).collect();
        for stranger in set
            .members
            .iter()
            .filter(|name| !policies.contains_key(name.as_str()))
        {
            // The copy on a cluster is named `<namespace>.<name>`, but a set lists the bare name.
            let bare = stranger
                .strip_prefix(&*generator.namespace.value)
                .and_then(|rest| policies.get(rest.strip_prefix('.')?));
            let near = policy_names
                .near(stranger)
                .map(|index| &generator.policies[index]);
            if let Some(meant) = bare
                .copied()
                .into_iter()
                .chain(near)
                .find(|policy| !members.contains(policy.name.as_str()))
            {
                report_near_miss(
                    stranger,
                    &meant.name,
                    "policy",
                    meant.destination.falls_everywhere().then_some(&meant.name),
                    report,
                );
            }
        }
    }
}

/// Reports that a set that nobody declared looks like a slip for `meant`, and says whether that is
/// an error.
fn check_set_name(set: &PolicySet, meant: &PolicySet, report: &mut Report) -> bool {
    let stray = set
        .members
        .first()
        .filter(|_| set.destination.falls_everywhere());
    report_near_miss(&set.name, &meant.name, "policy set", stray, report);
    stray.is_some()
}

/// `stray` is the policy that the slip leaves on every cluster, if any.
fn report_near_miss(
    written: &Str,
    meant: &str,
    what: &str,
    stray: Option<&Str>,
    report: &mut Report,
) {
    let message = format!("no {what} `{written}` is declared here, but `{meant}` is");
    report.push(match stray {
        Some(policy) => Code::NearMissName
            .at(
                written.span,
                format!("{message}; this leaves `{policy}` on every cluster"),
            )
            .help(format!(
                "did you mean `{meant}`? Otherwise, {EVERY_CLUSTER_HELP}"
            )),
        None => Code::SimilarName
            .at(written.span, message)
            .help(format!("did you mean `{meant}`?")),
    });
}

/// A set's placement replaces its members', so a set with none undoes their selectors.
fn check_narrow_members(set: &PolicySet, policies: &FxHashMap<&str, &Policy>, report: &mut Report) {
    for member in &set.members {
        let Some(policy) = policies.get(member.as_str()) else {
            continue;
        };
        let Some((field, value)) = narrowing_field(&policy.destination.placement) else {
            continue;
        };
        let message = format!(
            "the set `{}` has no placement, so it puts `{member}` on every cluster despite its \
             `{field}`",
            set.name
        );
        let placement = format!("placement: {{{field}: {}}}", yaml::emit_line(&value));
        let remedy = if set.is_declared {
            format!("add `{placement}` to the set")
        } else {
            format!(
                "add `- {{name: {}, {placement}}}` under `policySets`",
                set.name
            )
        };
        let help =
            format!("{remedy}, or give `policySetDefaults` that placement; {EVERY_CLUSTER_HELP}");
        report.push(
            Code::SetOnEveryCluster
                .at(set.name.span, message)
                .help(help),
        );
        return;
    }
}

/// The field that keeps a placement from selecting every cluster, and its value.
fn narrowing_field(placement: &Placement) -> Option<(&'static str, Node)> {
    if let Some(target) = &placement.target {
        match &target.choice {
            Choice::File(text) | Choice::Existing(text) => {
                return Some((target.field, text.into()));
            }
            Choice::Selector(own) if !own.selector.matches_everything() => {
                return Some((target.field, own.selector.to_string().into()));
            }
            Choice::Selector(_) | Choice::Invalid => {}
        }
    }
    if let Some(claims) = &placement.claims {
        return Some(("claimSelector", claims.selector.to_string().into()));
    }
    let sets = placement
        .cluster_sets
        .as_ref()
        .filter(|sets| !sets.is_empty())?;
    Some(("clusterSets", sets.clone()))
}
