//! The things that a change does to a policy, and the clusters that each is done on.

use std::collections::BTreeSet;
use std::fmt;
use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::classes::Classes;
use crate::diff::FieldChange;
use crate::secret;
use crate::yaml::{self, Node, Text};

/// The gravest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Kind {
    /// It deletes an object that it no longer manages.
    Prunes,
    /// It deletes an object that it forbids, or in order to create it again.
    Deletes,
    Fails,
    /// A template gives nothing where it gave a value, and does not fail.
    Empties,
    /// A dependency is not met, so a template is not applied.
    Waits,
    Leaves,
    Enforces,
    Reaches,
    Informs,
    /// A dependency that could not be met now can.
    Starts,
    /// The cluster gets other content, and enforces some of the policy.
    ChangesEnforced,
    Changes,
    /// Something that the policy no longer has stays on the cluster.
    Keeps,
    Undetermined,
}

impl Kind {
    pub fn is_deletion(self) -> bool {
        matches!(self, Self::Prunes | Self::Deletes)
    }

    pub fn is_break(self) -> bool {
        matches!(self, Self::Fails | Self::Empties | Self::Waits)
    }

    pub fn is_change(self) -> bool {
        (Self::Leaves..=Self::Changes).contains(&self)
    }

    /// Whether it is about where the policy is, or how, and not about what it holds.
    pub(super) fn is_move(self) -> bool {
        matches!(
            self,
            Self::Leaves | Self::Enforces | Self::Reaches | Self::Informs
        )
    }
}

/// An object on a cluster. A part that is not known is a pattern, such as `*` or a template.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ObjectName {
    pub api_version: Text,
    pub kind: Text,
    pub namespace: Text,
    pub name: Text,
}

impl ObjectName {
    pub(super) fn hidden_if(mut self, is_secret: bool) -> Self {
        if is_secret {
            for part in [&mut self.namespace, &mut self.name] {
                if !part.is_empty() {
                    *part = secret::PLACEHOLDER.into();
                }
            }
        }
        self
    }

    pub fn is_one_object(&self) -> bool {
        let parts = [&self.kind, &self.namespace, &self.name];
        !parts.iter().any(|part| part.contains(['*', '?', '[', '{']))
    }
}

impl fmt::Display for ObjectName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            kind,
            namespace,
            name,
            ..
        } = self;
        match (kind.as_str(), namespace.as_str()) {
            ("*", _) => write!(formatter, "objects that are not known by name"),
            (_, "") => write!(formatter, "{kind} {name}"),
            _ => write!(formatter, "{kind} {namespace}/{name}"),
        }
    }
}

/// A changed field. Two that look the same are the same.
#[derive(Clone)]
pub struct Field {
    pub change: FieldChange,
    looks: String,
}

impl PartialEq for Field {
    fn eq(&self, other: &Self) -> bool {
        self.looks == other.looks
    }
}

impl Eq for Field {}

impl Hash for Field {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.looks.hash(state);
    }
}

/// What an effect is on.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Detail {
    None,
    Object(ObjectName),
    Field(Field),
    Text(String),
}

impl From<FieldChange> for Detail {
    fn from(change: FieldChange) -> Self {
        let text = |value: &Option<Node>| value.as_ref().map(yaml::emit);
        let looks = format!("{:?}", (&change.path, text(&change.old), text(&change.new)));
        Self::Field(Field { change, looks })
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Effect {
    pub kind: Kind,
    pub is_certain: bool,
    /// Whole sentences, or nothing.
    pub reason: String,
    pub detail: Detail,
}

impl Effect {
    pub fn new(kind: Kind, reason: impl Into<String>, detail: Detail) -> Self {
        Self {
            kind,
            is_certain: true,
            reason: reason.into(),
            detail,
        }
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
pub struct Group {
    pub kind: Kind,
    pub is_certain: bool,
    pub reason: String,
    pub details: Vec<Detail>,
    /// Indexes into the inventory's clusters, in order. Without an inventory there is none.
    pub clusters: Vec<usize>,
}

impl Group {
    pub fn objects(&self) -> impl Iterator<Item = &ObjectName> {
        self.details.iter().filter_map(|detail| match detail {
            Detail::Object(name) => Some(name),
            _ => None,
        })
    }

    /// Whether it leaves open what a cluster receives. A deletion that may happen does not.
    pub fn is_undetermined(&self) -> bool {
        self.kind == Kind::Undetermined || !(self.is_certain || self.kind.is_deletion())
    }
}

/// What a change does to one policy.
pub struct PolicyPlan {
    pub namespace: Text,
    pub name: Text,
    /// The gravest first, and then those with the most clusters.
    pub groups: Vec<Group>,
}

impl PolicyPlan {
    pub fn full_name(&self) -> String {
        format!("{}/{}", self.namespace, self.name)
    }

    /// The clusters of the groups that `test` accepts.
    pub fn clusters(&self, test: impl Fn(&Group) -> bool) -> BTreeSet<usize> {
        let groups = self.groups.iter().filter(|group| test(group));
        groups.flat_map(|it| it.clusters.iter().copied()).collect()
    }
}

/// Lists each effect once with its clusters, and joins those that have the same ones.
pub(super) fn group(by_cluster: &Classes<Vec<Effect>>, has_clusters: bool) -> Vec<Group> {
    let (mut effects, mut positions) = (Vec::<(&Effect, Vec<usize>)>::new(), FxHashMap::default());
    for (class, members) in by_cluster.members() {
        for effect in class {
            let position = *positions.entry(effect).or_insert(effects.len());
            if position == effects.len() {
                effects.push((effect, Vec::new()));
            }
            if has_clusters {
                effects[position].1.extend(&members);
            }
        }
    }
    let (mut groups, mut positions) = (Vec::<Group>::new(), FxHashMap::default());
    for (effect, mut clusters) in effects {
        clusters.sort_unstable();
        clusters.dedup();
        let key = (effect.kind, effect.is_certain, &effect.reason, clusters);
        let position = *positions.entry(key).or_insert_with_key(|(.., clusters)| {
            groups.push(Group {
                kind: effect.kind,
                is_certain: effect.is_certain,
                reason: effect.reason.clone(),
                details: Vec::new(),
                clusters: clusters.clone(),
            });
            groups.len() - 1
        });
        if effect.detail != Detail::None {
            groups[position].details.push(effect.detail.clone());
        }
    }
    groups.sort_by_key(|it| (it.kind, !it.is_certain, usize::MAX - it.clusters.len()));
    groups
}
