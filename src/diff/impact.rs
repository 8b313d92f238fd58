//! Which clusters gain or lose each policy.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::fleet::{Outcome, PolicyReach, Preview};
use crate::yaml::{Node, Text};

/// What a change does to one policy's clusters.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Impact {
    pub namespace: Text,
    pub name: Text,
    /// The clusters that lose the policy, or a template of it, that deletes its objects when it goes.
    pub pruned: Vec<Text>,
    pub lost: Vec<Text>,
    pub gained: Vec<Text>,
    /// Where it, or one more of its templates, is now enforced, whether or not it was there before.
    pub enforced: Vec<Text>,
    pub no_longer_enforced: Vec<Text>,
    /// Where it is undetermined on one side only, or on both while its placing changed.
    pub undetermined: Vec<Text>,
}

impl Impact {
    /// Each list with its meaning, the gravest first.
    pub fn lists(&self) -> [(&'static str, &[Text]); 6] {
        [
            ("PRUNES objects on", &self.pruned),
            ("leaves", &self.lost),
            ("turns to enforce on", &self.enforced),
            ("reaches", &self.gained),
            ("turns to inform on", &self.no_longer_enforced),
            ("is undetermined on", &self.undetermined),
        ]
    }
}

/// The policies whose clusters differ, those that would prune objects first.
pub fn impact(old: &Preview, new: &Preview) -> Vec<Impact> {
    let names: BTreeSet<_> = old
        .policies
        .iter()
        .chain(&new.policies)
        .map(|policy| (policy.object.namespace(), policy.object.name()))
        .collect();
    let impacts = crate::work::map(&Vec::from_iter(names), crate::work::MANY, |&(namespace, name)| {
        let (before, after) = (old.policy(namespace, name), new.policy(namespace, name));
        let pruning: Vec<_> = before
            .iter()
            .flat_map(|policy| policy.templates())
            .filter(|template| prunes(template))
            .map(Node::identity)
            .collect();
        let kept: BTreeSet<_> = after.iter().flat_map(|policy| policy.templates()).map(Node::identity).collect();
        let drops_pruning_template = pruning.iter().any(|template| !kept.contains(template));
        let [enforced_before, enforced_after] = [before, after].map(|policy| {
            policy.iter().flat_map(|policy| policy.enforced_templates()).map(Node::identity).collect::<BTreeSet<_>>()
        });
        let enforces_more = !enforced_after.is_subset(&enforced_before);
        let is_placed_alike =
            !enforces_more && before.zip(after).is_some_and(|(before, after)| before.is_placed_like(after));
        let mut impact = Impact { namespace: namespace.into(), name: name.into(), ..Impact::default() };
        for (index, cluster) in old.clusters.iter().enumerate() {
            let [was, is] = [before, after]
                .map(|policy: Option<&PolicyReach>| policy.map_or(Outcome::Absent, |policy| policy.outcomes[index]));
            let lists = [
                (
                    &mut impact.pruned,
                    was.is_present() && (drops_pruning_template || (is == Outcome::Absent && !pruning.is_empty())),
                ),
                (&mut impact.lost, was.is_present() && is == Outcome::Absent),
                (&mut impact.gained, was == Outcome::Absent && is.is_present()),
                (
                    &mut impact.enforced,
                    is == Outcome::Enforce && (enforces_more || matches!(was, Outcome::Absent | Outcome::Inform)),
                ),
                (&mut impact.no_longer_enforced, (was, is) == (Outcome::Enforce, Outcome::Inform)),
                (
                    &mut impact.undetermined,
                    [was, is].contains(&Outcome::Undetermined) && (was != is || !is_placed_alike),
                ),
            ];
            lists.into_iter().filter(|(_, belongs)| *belongs).for_each(|(list, _)| list.push(cluster.name.clone()));
        }
        impact
    });
    let mut impacts: Vec<Impact> =
        impacts.into_iter().filter(|impact| impact.lists().iter().any(|(_, list)| !list.is_empty())).collect();
    impacts.sort_by_key(|impact| impact.lists().iter().position(|(_, list)| !list.is_empty()));
    impacts
}

fn prunes(template: &Node) -> bool {
    !matches!(template["spec"]["pruneObjectBehavior"].text(), "" | "None")
}
