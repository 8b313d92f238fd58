//! Which clusters gain or lose each policy.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::fleet::{Hub, Inventory, Outcome, PolicyReach, Preview};
use crate::kube::object::metadata;
use crate::map;
use crate::ocm::api::{POLICY_GROUP, POLICY_V1};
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
pub fn impact(
    old: &[Node],
    new: &[Node],
    inventory: &Inventory,
    now: Option<jiff::Timestamp>,
) -> Vec<Impact> {
    let kept: FxHashSet<_> = new.iter().map(Node::identity).collect();
    let gone: Vec<&Node> = old
        .iter()
        .filter(|object| !kept.contains(&object.identity()))
        .collect();
    let outside = outside_policies(old.iter().chain(new), &inventory.objects);
    let [old, new] = [old, new].map(|side| [side, &outside].concat());
    let (before, after) = (
        Hub::new(inventory, &old, now),
        Hub::after_removing(&gone, inventory, &new, now),
    );
    compare(&Preview::new(&before, &old), &Preview::new(&after, &new))
}

/// The policies that bindings and sets name but the sources lack, as a changed placement moves those too. One that the
/// export lacks as well is only a name.
fn outside_policies<'a>(
    sources: impl Iterator<Item = &'a Node> + Clone,
    exported: &'a [Node],
) -> Vec<Node> {
    let policy = |object: &'a Node| {
        object
            .is_a(POLICY_GROUP, "Policy")
            .then(|| ((object.namespace(), object.name()), object))
    };
    let own: FxHashMap<_, _> = sources.clone().filter_map(policy).collect();
    let on_hub: FxHashMap<_, _> = exported.iter().filter_map(policy).collect();
    let named = sources
        .chain(exported)
        .filter(|object| object.group() == POLICY_GROUP)
        .flat_map(|object| {
            let subjects = object["subjects"]
                .items()
                .iter()
                .filter(|subject| subject.object_kind() == "Policy");
            let names = subjects
                .map(|subject| &subject["name"])
                .chain(object["spec"]["policies"].items());
            names.map(|name| (object.namespace(), name.text()))
        });
    let missing: BTreeSet<_> = named.filter(|key| !own.contains_key(key)).collect();
    let object = |(namespace, name)| match on_hub.get(&(namespace, name)) {
        Some(&policy) => policy.clone(),
        None => {
            map! { "apiVersion" => POLICY_V1, "kind" => "Policy", "metadata" => metadata(name, namespace) }
        }
    };
    missing.into_iter().map(object).collect()
}

fn compare(old: &Preview, new: &Preview) -> Vec<Impact> {
    let names: BTreeSet<_> = old
        .policies
        .iter()
        .chain(&new.policies)
        .map(|policy| (policy.object.namespace(), policy.object.name()))
        .collect();
    let impacts = crate::work::map(
        &Vec::from_iter(names),
        crate::work::MANY,
        |&(namespace, name)| {
            let (before, after) = (old.policy(namespace, name), new.policy(namespace, name));
            let pruning: Vec<_> = before
                .iter()
                .flat_map(|policy| policy.templates())
                .filter(|template| prunes(template))
                .map(Node::identity)
                .collect();
            let kept: BTreeSet<_> = after
                .iter()
                .flat_map(|policy| policy.templates())
                .map(Node::identity)
                .collect();
            let drops_pruning_template = pruning.iter().any(|template| !kept.contains(template));
            let [enforced_before, enforced_after] = [before, after].map(|policy| {
                policy
                    .iter()
                    .flat_map(|policy| policy.enforced_templates())
                    .map(Node::identity)
                    .collect::<BTreeSet<_>>()
            });
            let enforces_more = !enforced_after.is_subset(&enforced_before);
            let is_placed_alike = !enforces_more
                && before
                    .zip(after)
                    .is_some_and(|(before, after)| before.is_placed_like(after));
            let mut impact = Impact {
                namespace: namespace.into(),
                name: name.into(),
                ..Impact::default()
            };
            for (index, cluster) in old.clusters.iter().enumerate() {
                let [was, is] = [before, after].map(|policy: Option<&PolicyReach>| {
                    policy.map_or(Outcome::Absent, |policy| policy.outcomes[index])
                });
                let lists = [
                    (
                        &mut impact.pruned,
                        was.is_present()
                            && (drops_pruning_template
                                || (is == Outcome::Absent && !pruning.is_empty())),
                    ),
                    (&mut impact.lost, was.is_present() && is == Outcome::Absent),
                    (
                        &mut impact.gained,
                        was == Outcome::Absent && is.is_present(),
                    ),
                    (
                        &mut impact.enforced,
                        is == Outcome::Enforce
                            && (enforces_more || matches!(was, Outcome::Absent | Outcome::Inform)),
                    ),
                    (
                        &mut impact.no_longer_enforced,
                        (was, is) == (Outcome::Enforce, Outcome::Inform),
                    ),
                    (
                        &mut impact.undetermined,
                        [was, is].contains(&Outcome::Undetermined)
                            && (was != is || !is_placed_alike),
                    ),
                ];
                lists
                    .into_iter()
                    .filter(|(_, belongs)| *belongs)
                    .for_each(|(list, _)| list.push(cluster.name.clone()));
            }
            impact
        },
    );
    let mut impacts: Vec<Impact> = impacts
        .into_iter()
        .filter(|impact| impact.lists().iter().any(|(_, list)| !list.is_empty()))
        .collect();
    impacts.sort_by_key(|impact| impact.lists().iter().position(|(_, list)| !list.is_empty()));
    impacts
}

fn prunes(template: &Node) -> bool {
    !matches!(template["spec"]["pruneObjectBehavior"].text(), "" | "None")
}
