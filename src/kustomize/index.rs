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
pub(super) enum Facet {
    Name,
    Namespace,
    Kind,
    /// Written `key=value`, as is an annotation.
    Label,
    Annotation,
}

/// Something that holds, or once held, for every resource that a selector matches.
pub(super) struct Clue {
    pub facet: Facet,
    pub text: Text,
    /// Whether the value only starts with the text.
    pub is_prefix: bool,
}

impl Clue {
    pub fn exactly(facet: Facet, text: impl Into<Text>) -> Self {
        Self {
            facet,
            text: text.into(),
            is_prefix: false,
        }
    }
}

type Positions = BTreeMap<Text, BTreeSet<usize>>;

/// Positions by value, for each facet that has been asked for. Nothing is ever taken out, so an
/// answer may hold too much but never too little.
#[derive(Default)]
pub(super) struct Index(BTreeMap<Facet, Positions>);

impl Index {
    /// Notes a resource that is new or has changed.
    pub fn add(&mut self, position: usize, resource: &Resource) {
        for (facet, positions) in &mut self.0 {
            add_values(positions, *facet, position, resource);
        }
    }

    /// The positions that the most telling clue allows, in order.
    pub fn candidates(&mut self, clues: &[Clue], slots: &[Option<Resource>]) -> Vec<usize> {
        let mut best = None;
        let mut fewest = slots.len();
        for clue in clues {
            if fewest <= FEW {
                break;
            }
            let positions = self.0.entry(clue.facet);
            let positions = positions.or_insert_with(|| gather(clue.facet, slots));
            let count = matching(positions, clue).map(BTreeSet::len).sum();
            if count < fewest {
                (best, fewest) = (Some(clue), count);
            }
        }
        let Some(clue) = best else {
            return (0..slots.len()).collect();
        };
        let sets = matching(&self.0[&clue.facet], clue);
        let mut found: Vec<usize> = sets.flatten().copied().collect();
        found.sort_unstable();
        found.dedup();
        found
    }
}

fn matching<'a>(
    positions: &'a Positions,
    clue: &'a Clue,
) -> impl Iterator<Item = &'a BTreeSet<usize>> {
    let text = clue.text.as_str();
    positions
        .range::<str, _>((Bound::Included(text), Bound::Unbounded))
        .take_while(move |(value, _)| **value == text || clue.is_prefix && value.starts_with(text))
        .map(|(_, set)| set)
}

fn gather(facet: Facet, slots: &[Option<Resource>]) -> Positions {
    let mut positions = Positions::new();
    for (position, slot) in slots.iter().enumerate() {
        if let Some(resource) = slot {
            add_values(&mut positions, facet, position, resource);
        }
    }
    positions
}

fn add_values(positions: &mut Positions, facet: Facet, position: usize, resource: &Resource) {
    let pairs = |mapping: &Node| {
        let entries = mapping.entries().iter();
        entries
            .map(|entry| format_compact!("{}={}", entry.key, entry.value.text()))
            .collect()
    };
    let values: Vec<Text> = match facet {
        Facet::Name => resource.ids().map(|id| id.name.clone()).collect(),
        Facet::Namespace => {
            // A replacement goes by the namespace that is written, even on a kind that has none.
            let written = or_default(resource.node.namespace());
            let known = resource.ids().map(|id| id.selectable_namespace());
            known.chain([written]).map(Text::from).collect()
        }
        Facet::Kind => vec![resource.id.kind.clone()],
        Facet::Label => pairs(resource.node.labels()),
        Facet::Annotation => pairs(resource.node.annotations()),
    };
    for value in values {
        positions.entry(value).or_default().insert(position);
    }
}
