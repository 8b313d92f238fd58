//! Which clusters gain or lose each policy.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::outside;
use crate::fleet::{Hub, Inventory, Outcome, PolicyReach, Preview};
use crate::kube::object::Identity;
use crate::work;
use crate::yaml::{Node, Text};

/// What a change does to one policy's clusters.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Impact {
    pub namespace: Text,
    pub name: Text,
    /// Where the policy, or a template of it, goes and deletes its objects.
    pub pruned: Vec<Text>,
    pub lost: Vec<Text>,
    pub gained: Vec<Text>,
    /// Where it, or one more of its templates, is now enforced, whether or not it was there before.
    pub enforced: Vec<Text>,
    pub no_longer_enforced: Vec<Text>,
    /// Where it is undetermined on one side only, or on both while its placing changed.
    pub undetermined: Vec<Text>,
}

/// One of the lists of an [`Impact`]. The gravest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Consequence {
    Pruned,
    Lost,
    Enforced,
    Gained,
    NoLongerEnforced,
    Undetermined,
}

impl Impact {
    /// Each list that has a cluster, the gravest first.
    pub fn consequences(&self) -> impl Iterator<Item = (Consequence, &Vec<Text>)> {
        let lists = [
            (Consequence::Pruned, &self.pruned),
            (Consequence::Lost, &self.lost),
            (Consequence::Enforced, &self.enforced),
            (Consequence::Gained, &self.gained),
            (Consequence::NoLongerEnforced, &self.no_longer_enforced),
            (Consequence::Undetermined, &self.undetermined),
        ];
        lists.into_iter().filter(|(_, list)| !list.is_empty())
    }

    fn gravest(&self) -> Option<Consequence> {
        let (consequence, _) = self.consequences().next()?;
        Some(consequence)
    }

    /// Adds a cluster to each list that it belongs in.
    fn record(&mut self, cluster: &Text, before: Outcome, after: Outcome, edit: &PolicyEdit) {
        let is_lost = before.is_present() && after == Outcome::Absent;
        if (is_lost && edit.had_pruning_template)
            || (before.is_present() && edit.drops_pruning_template)
        {
            self.pruned.push(cluster.clone());
        }
        if is_lost {
            self.lost.push(cluster.clone());
        }
        if before == Outcome::Absent && after.is_present() {
            self.gained.push(cluster.clone());
        }
        let was_not_enforced = matches!(before, Outcome::Absent | Outcome::Inform);
        if after == Outcome::Enforce && (was_not_enforced || edit.enforces_more) {
            self.enforced.push(cluster.clone());
        }
        if before == Outcome::Enforce && after == Outcome::Inform {
            self.no_longer_enforced.push(cluster.clone());
        }
        let is_undetermined = before == Outcome::Undetermined || after == Outcome::Undetermined;
        let may_differ = before != after || edit.enforces_more || !edit.is_placed_alike;
        if is_undetermined && may_differ {
            self.undetermined.push(cluster.clone());
        }
    }
}

/// The policies whose clusters differ, those that would prune objects first.
pub fn impact(
    old: &[Node],
    new: &[Node],
    inventory: &Inventory,
    now: Option<jiff::Timestamp>,
) -> Vec<Impact> {
    let kept: FxHashSet<Identity> = new.iter().map(Node::identity).collect();
    let gone: Vec<&Node> = old
        .iter()
        .filter(|object| !kept.contains(&object.identity()))
        .collect();
    let outside = outside::policies(old, new, &inventory.objects);
    let old = [old, &outside].concat();
    let new = [new, &outside].concat();
    let before = Preview::new(&Hub::new(inventory, &old, now), &old);
    let after = Preview::new(&Hub::after_removing(&gone, inventory, &new, now), &new);

    let mut names = BTreeSet::new();
    for reach in before.policies.iter().chain(&after.policies) {
        names.insert((reach.policy.namespace(), reach.policy.name()));
    }
    let mut impacts = work::map(&Vec::from_iter(names), work::MANY, |(namespace, name)| {
        impact_on(namespace, name, &before, &after)
    });
    impacts.retain(|impact| impact.gravest().is_some());
    impacts.sort_by_key(Impact::gravest);
    impacts
}

fn impact_on(namespace: &str, name: &str, before: &Preview, after: &Preview) -> Impact {
    let (old, new) = (
        before.policy(namespace, name),
        after.policy(namespace, name),
    );
    let edit = PolicyEdit::between(old, new);
    let mut impact = Impact {
        namespace: namespace.into(),
        name: name.into(),
        ..Impact::default()
    };
    for (index, cluster) in before.clusters.iter().enumerate() {
        let (was, is) = (outcome(old, index), outcome(new, index));
        impact.record(&cluster.name, was, is, &edit);
    }
    impact
}

fn outcome(reach: Option<&PolicyReach>, index: usize) -> Outcome {
    reach.map_or(Outcome::Absent, |reach| reach.outcomes[index])
}

/// What a change does to a policy itself, on whichever cluster it is.
struct PolicyEdit {
    had_pruning_template: bool,
    drops_pruning_template: bool,
    enforces_more: bool,
    is_placed_alike: bool,
}

impl PolicyEdit {
    fn between(old: Option<&PolicyReach>, new: Option<&PolicyReach>) -> Self {
        let before = old.map(Templates::of).unwrap_or_default();
        let after = new.map(Templates::of).unwrap_or_default();
        Self {
            had_pruning_template: !before.pruning.is_empty(),
            drops_pruning_template: !before.pruning.is_subset(&after.all),
            enforces_more: !after.enforced.is_subset(&before.enforced),
            is_placed_alike: match (old, new) {
                (Some(old), Some(new)) => old.is_placed_like(new),
                _ => false,
            },
        }
    }
}

/// The templates of one version of a policy.
#[derive(Default)]
struct Templates {
    all: BTreeSet<Identity>,
    pruning: BTreeSet<Identity>,
    /// Those that are enforced where no binding overrides the policy.
    enforced: BTreeSet<Identity>,
}

impl Templates {
    fn of(reach: &PolicyReach) -> Self {
        let mut templates = Self::default();
        for template in reach.policy.templates() {
            let identity = template.object().identity();
            if template.prunes() {
                templates.pruning.insert(identity.clone());
            }
            if template.is_enforced_under(reach.policy.action()) {
                templates.enforced.insert(identity.clone());
            }
            templates.all.insert(identity);
        }
        templates
    }
}
