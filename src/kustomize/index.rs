//! Finding the few resources that a selector can match without looking at them all.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use compact_str::format_compact;

use super::id::or_default;
use super::resource::Resource;
use crate::yaml::{Node, Text};

/// So few candidates are not worth narrowing down.
const FEW: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum IndexKey {
    Name,
    Namespace,
    Kind,
    /// Written `key=value`, as is an annotation.
    Label,
    Annotation,
}

/// A name, kind or label that is, or once was, on every resource that a selector matches.
pub(super) struct IndexTerm {
    pub key: IndexKey,
    pub text: Text,
    /// Whether the value only starts with the text.
    pub is_prefix: bool,
}

impl IndexTerm {
    pub fn exactly(key: IndexKey, text: impl Into<Text>) -> Self {
        Self {
            key,
            text: text.into(),
            is_prefix: false,
        }
    }
}

type Positions = BTreeMap<Text, BTreeSet<usize>>;

/// Positions by value, for each key that has been asked for. Nothing is ever taken out, so an
/// answer may hold too much but never too little.
#[derive(Default)]
pub(super) struct ResourceIndex(BTreeMap<IndexKey, Positions>);

impl ResourceIndex {
    /// Notes a resource that is new or has changed.
    pub fn add(&mut self, position: usize, resource: &Resource) {
        for (key, positions) in &mut self.0 {
            add_values(positions, *key, position, resource);
        }
    }

    /// The positions that the narrowest term allows, in order.
    pub fn candidates(&mut self, terms: &[IndexTerm], slots: &[Option<Resource>]) -> Vec<usize> {
        let mut best = None;
        let mut fewest = slots.len();
        for term in terms {
            if fewest <= FEW {
                break;
            }
            let positions = self.0.entry(term.key);
            let positions = positions.or_insert_with(|| gather(term.key, slots));
            let count = matching(positions, term).map(BTreeSet::len).sum();
            if count < fewest {
                (best, fewest) = (Some(term), count);
            }
        }
        let Some(term) = best else {
            return (0..slots.len()).collect();
        };
        let sets = matching(&self.0[&term.key], term);
        let mut found: Vec<usize> = sets.flatten().copied().collect();
        found.sort_unstable();
        found.dedup();
        found
    }
}

fn matching<'a>(
    positions: &'a Positions,
    term: &'a IndexTerm,
) -> impl Iterator<Item = &'a BTreeSet<usize>> {
    let text = term.text.as_str();
    positions
        .range::<str, _>((Bound::Included(text), Bound::Unbounded))
        .take_while(move |(value, _)| **value == text || term.is_prefix && value.starts_with(text))
        .map(|(_, set)| set)
}

fn gather(key: IndexKey, slots: &[Option<Resource>]) -> Positions {
    let mut positions = Positions::new();
    for (position, slot) in slots.iter().enumerate() {
        if let Some(resource) = slot {
            add_values(&mut positions, key, position, resource);
        }
    }
    positions
}

fn add_values(positions: &mut Positions, key: IndexKey, position: usize, resource: &Resource) {
    let pairs = |mapping: &Node| {
        let entries = mapping.entries().iter();
        entries
            .map(|entry| format_compact!("{}={}", entry.key, entry.value.text()))
            .collect()
    };
    let values: Vec<Text> = match key {
        IndexKey::Name => resource.ids().map(|id| id.name.clone()).collect(),
        IndexKey::Namespace => {
            // A replacement goes by the namespace that is written, even on a kind that has none.
            let written = or_default(resource.node.namespace());
            let known = resource.ids().map(|id| id.selectable_namespace());
            known.chain([written]).map(Text::from).collect()
        }
        IndexKey::Kind => vec![resource.id.kind.clone()],
        IndexKey::Label => pairs(resource.node.labels()),
        IndexKey::Annotation => pairs(resource.node.annotations()),
    };
    for value in values {
        positions.entry(value).or_default().insert(position);
    }
}
