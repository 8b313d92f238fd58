//! The mistakes with policy sets that put a policy on every cluster.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostic::{Code, Names, Report};
use crate::generate::config::model::{Choice, Generator, PlacementConfig, Policy, PolicySetConfig};
use crate::yaml::{self, Node, Str};

/// How to say that every cluster is meant.
pub const EVERY_CLUSTER_HELP: &str =
    "for every cluster on purpose, write `placement: {labelSelector: {matchLabels: {}}}`";

pub(super) fn validate(generator: &Generator, report: &mut Report) {
    if generator.sets.is_empty() {
        return;
    }
    let mut policies = FxHashMap::default();
    for policy in &generator.policies {
        policies.insert(policy.name.as_str(), policy);
    }
    let policy_names = Names::new(generator.policies.iter().map(|policy| policy.name.as_str()));
    // The declared sets come first, so a position among them is an index of `generator.sets`.
    let declared = generator.sets.iter().take_while(|set| set.is_declared);
    let declared_names = Names::new(declared.map(|set| set.name.as_str()));
    for set in &generator.sets {
        let falls_everywhere = set.destination.falls_everywhere();
        if !set.is_declared
            && let Some(index) = declared_names.near(&set.name).next()
        {
            // A set that nobody declared has a member: the policy that named it.
            let stray = if falls_everywhere {
                set.members.first()
            } else {
                None
            };
            let meant = &generator.sets[index].name;
            report_near_miss(&set.name, meant, "policy set", stray, report);
        } else if falls_everywhere {
            check_narrow_members(set, &policies, report);
        }
        check_member_names(set, generator, &policies, &policy_names, report);
    }
}

/// Reports each member that is not generated here, but looks like a slip for a policy that is.
fn check_member_names(
    set: &PolicySetConfig,
    generator: &Generator,
    policies: &FxHashMap<&str, &Policy>,
    policy_names: &Names,
    report: &mut Report,
) {
    let members: FxHashSet<&str> = set.members.iter().map(|name| name.as_str()).collect();
    let prefix = format!("{}.", generator.namespace);
    for member in &set.members {
        if policies.contains_key(member.as_str()) {
            continue;
        }
        let mut candidates: Vec<&Policy> = Vec::new();
        // The copy on a cluster is named `<namespace>.<name>`, but a set lists the bare name.
        if let Some(bare) = member.strip_prefix(&prefix) {
            candidates.extend(policies.get(bare));
        }
        for index in policy_names.near(member) {
            candidates.push(&generator.policies[index]);
        }
        let is_left_out = |policy: &&Policy| !members.contains(policy.name.as_str());
        if let Some(meant) = candidates.into_iter().find(is_left_out) {
            let stray = meant.destination.falls_everywhere().then_some(&meant.name);
            report_near_miss(member, &meant.name, "policy", stray, report);
        }
    }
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
fn check_narrow_members(
    set: &PolicySetConfig,
    policies: &FxHashMap<&str, &Policy>,
    report: &mut Report,
) {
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
        // The `no-effect` warning advises removing the member's placement, which would only hide
        // this error.
        report.silence(&[Code::NoEffect]);
        report.push(
            Code::SetOnEveryCluster
                .at(set.name.span, message)
                .help(help),
        );
        return;
    }
}

/// The field that keeps a placement from selecting every cluster, and its value.
fn narrowing_field(placement: &PlacementConfig) -> Option<(&'static str, Node)> {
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
