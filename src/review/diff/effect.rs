//! The things that a change does to a policy, and the clusters that each is done on.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::api::compare::FieldChange;
use crate::fleet::simulation::ObjectName;
use crate::yaml::{self, Node, Text};

/// The gravest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum EffectKind {
    /// It deletes an object that it no longer manages.
    Prunes,
    /// It deletes an object that it forbids, or in order to create it again.
    Deletes,
    Fails,
    /// A template gives nothing where it gave a value, and does not fail.
    Empties,
    /// A dependency is not met, so a template is not applied.
    Waits,
    /// A template changes an object again and again.
    Fights,
    /// The server refuses a write of an enforced template.
    Unenforceable,
    /// An edited template fails as it did before.
    StillFails,
    Leaves,
    Reaches,
    Enforces,
    Informs,
    /// Some templates turn to inform, while others are enforced.
    InformsInPart,
    /// A dependency that could not be met now can.
    Starts,
    /// The cluster gets other content, and enforces some of the policy.
    ChangesEnforced,
    Changes,
    /// Enforcing creates or updates an object that the cluster's export covers.
    Writes,
    /// A template that was Compliant is no longer.
    Violated,
    /// Something that the policy no longer has stays on the cluster.
    Keeps,
    /// It changes, but goes to no cluster either before or after.
    Unplaced,
    Undetermined,
}

impl EffectKind {
    pub fn is_deletion(self) -> bool {
        matches!(self, Self::Prunes | Self::Deletes)
    }

    pub fn is_break(self) -> bool {
        matches!(
            self,
            Self::Fails | Self::Empties | Self::Waits | Self::Fights | Self::Unenforceable
        )
    }

    pub fn is_change(self) -> bool {
        (Self::Leaves..=Self::Changes).contains(&self)
    }

    /// Whether it is about where the policy is, or how, and not about what it holds.
    pub(super) fn is_move(self) -> bool {
        matches!(
            self,
            Self::Leaves | Self::Enforces | Self::Reaches | Self::Informs | Self::InformsInPart
        )
    }
}

/// A changed field. Two that look the same are the same.
#[derive(Clone)]
pub struct ChangedField {
    pub change: FieldChange,
    looks: String,
}

impl PartialEq for ChangedField {
    fn eq(&self, other: &Self) -> bool {
        self.looks == other.looks
    }
}

impl Eq for ChangedField {}

impl Hash for ChangedField {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.looks.hash(state);
    }
}

/// What an effect is on.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Detail {
    None,
    Object(ObjectName),
    Field(ChangedField),
    Text(String),
}

impl From<FieldChange> for Detail {
    fn from(change: FieldChange) -> Self {
        let text = |value: &Option<Node>| value.as_ref().map(yaml::emit);
        let looks = format!("{:?}", (&change.path, text(&change.old), text(&change.new)));
        Self::Field(ChangedField { change, looks })
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Effect {
    pub kind: EffectKind,
    pub is_certain: bool,
    /// Whole sentences, or nothing.
    pub reason: String,
    pub detail: Detail,
}

impl Effect {
    pub fn new(kind: EffectKind, reason: impl Into<String>, detail: Detail) -> Self {
        Self {
            kind,
            is_certain: true,
            reason: reason.into(),
            detail,
        }
    }

    pub fn of_unknown_placement(doubt: &str) -> Self {
        Self::new(
            EffectKind::Undetermined,
            format!("Where it goes is not known: {doubt}."),
            Detail::None,
        )
    }

    /// Roughly how many bytes it takes.
    pub fn size(&self) -> usize {
        let detail = match &self.detail {
            Detail::None => 0,
            Detail::Object(it) => {
                it.api_version.len() + it.kind.len() + it.namespace.len() + it.name.len()
            }
            // It holds its values both as trees and as text, which has room to grow.
            Detail::Field(field) => 3 * field.looks.len(),
            Detail::Text(text) => text.len(),
        };
        size_of::<Self>() + self.reason.len() + detail
    }

    /// The effect, which is not certain if there is a doubt.
    pub fn unless(mut self, doubt: Option<&str>) -> Self {
        if let Some(doubt) = doubt {
            self.is_certain = false;
            self.reason = format!("{} {doubt}", self.reason).trim().into();
        }
        self
    }
}

/// Effects that differ only in what they are on, and hold on the same clusters.
pub struct EffectGroup {
    pub kind: EffectKind,
    pub is_certain: bool,
    pub reason: String,
    pub details: Vec<Detail>,
    /// Indexes into the inventory's clusters, in order. Without an inventory there is none.
    pub clusters: Vec<usize>,
}

impl EffectGroup {
    pub(super) fn new(
        kind: EffectKind,
        reason: String,
        clusters: impl IntoIterator<Item = usize>,
    ) -> Self {
        Self {
            kind,
            is_certain: true,
            reason,
            details: Vec::new(),
            clusters: clusters.into_iter().collect(),
        }
    }

    pub fn objects(&self) -> impl Iterator<Item = &ObjectName> {
        self.details.iter().filter_map(|detail| match detail {
            Detail::Object(name) => Some(name),
            _ => None,
        })
    }

    /// Whether it leaves open what a cluster receives. A deletion or a write that may happen does not.
    pub fn is_undetermined(&self) -> bool {
        self.kind == EffectKind::Undetermined
            || !(self.is_certain || self.kind.is_deletion() || self.kind == EffectKind::Writes)
    }
}

/// What a change does to one policy.
pub struct PolicyPlan {
    /// Empty if there is only one.
    pub build: String,
    pub namespace: Text,
    pub name: Text,
    pub has_wave: bool,
    /// The gravest first, and then those with the most clusters.
    pub groups: Vec<EffectGroup>,
}

impl PolicyPlan {
    pub fn full_name(&self) -> String {
        format!("{}/{}", self.namespace, self.name)
    }

    /// The name alone if it has no namespace.
    pub fn shown_name(&self) -> String {
        self.full_name().trim_start_matches('/').into()
    }

    /// The clusters of the groups that `test` accepts.
    pub fn clusters(&self, test: impl Fn(&EffectGroup) -> bool) -> BTreeSet<usize> {
        let groups = self.groups.iter().filter(|group| test(group));
        groups.flat_map(|it| it.clusters.iter().copied()).collect()
    }
}

/// Lists each effect once with its clusters, and joins those that have the same ones.
pub(super) fn group(found: &[(&Effect, &[usize])], has_clusters: bool) -> Vec<EffectGroup> {
    let (mut effects, mut positions) = (Vec::<(&Effect, Vec<usize>)>::new(), FxHashMap::default());
    for &(effect, clusters) in found {
        let position = *positions.entry(effect).or_insert(effects.len());
        if position == effects.len() {
            effects.push((effect, Vec::new()));
        }
        if has_clusters {
            effects[position].1.extend(clusters);
        }
    }
    let (mut groups, mut positions) = (Vec::<EffectGroup>::new(), FxHashMap::default());
    for (effect, mut clusters) in effects {
        clusters.sort_unstable();
        clusters.dedup();
        let key = (effect.kind, effect.is_certain, &effect.reason, clusters);
        let position = *positions.entry(key).or_insert_with_key(|(.., clusters)| {
            groups.push(EffectGroup {
                is_certain: effect.is_certain,
                ..EffectGroup::new(effect.kind, effect.reason.clone(), clusters.clone())
            });
            groups.len() - 1
        });
        if effect.detail != Detail::None {
            groups[position].details.push(effect.detail.clone());
        }
    }
    groups
}
