//! Finding many keys in one mapping.

use rustc_hash::FxHashMap;

use crate::yaml::Node;

/// Up to this size, a search is quicker than building an index.
const SMALL: usize = 16;

pub(super) enum Fields<'a> {
    Searched(&'a Node),
    Indexed(FxHashMap<&'a str, &'a Node>),
}

impl<'a> Fields<'a> {
    pub fn of(mapping: &'a Node) -> Self {
        if mapping.entries().len() <= SMALL {
            return Self::Searched(mapping);
        }
        let entries = mapping.entries().iter();
        Self::Indexed(entries.map(|entry| (&*entry.key, &entry.value)).collect())
    }

    pub fn get(&self, key: &str) -> Option<&'a Node> {
        match self {
            Self::Searched(mapping) => mapping.get(key),
            Self::Indexed(index) => index.get(key).copied(),
        }
    }
}
