//! Learning what templates read by letting them read.

use std::collections::BTreeSet;
use std::sync::Mutex;

use super::server::Query;
use crate::fleet::snapshot::{ClusterView, Extent, KnownNamespaces};
use crate::template::{Lookup, Miss, ObjectKind, Stored, Wanted};
use crate::work::lock;
use crate::yaml::Text;

/// A server that notes what is asked of it.
pub(super) struct Recorder<'a, T> {
    below: &'a T,
    pub queries: Mutex<BTreeSet<Query>>,
    /// The groups and kinds whose scope was asked for.
    pub kinds: Mutex<BTreeSet<(Text, Text)>>,
}

impl<'a, T> Recorder<'a, T> {
    pub fn new(below: &'a T) -> Self {
        Self {
            below,
            queries: Mutex::default(),
            kinds: Mutex::default(),
        }
    }
}

impl<T: Lookup> Lookup for Recorder<'_, T> {
    fn is_namespaced(&self, kind: ObjectKind) -> Result<bool, Miss> {
        lock(&self.kinds).insert((kind.group().into(), kind.kind.into()));
        self.below.is_namespaced(kind)
    }

    fn get(&self, kind: ObjectKind, namespace: &str, name: &str) -> Result<Option<&Stored>, Miss> {
        if !name.is_empty() {
            lock(&self.queries).insert(Query::new(kind, namespace, name));
        }
        self.below.get(kind, namespace, name)
    }

    fn list_with(
        &self,
        kind: ObjectKind,
        namespace: &str,
        wanted: Wanted,
    ) -> Result<Vec<&Stored>, Miss> {
        let name = match wanted {
            Wanted::All => Some(String::new()),
            Wanted::Matching(selector) => Some(Extent::name_for(selector)),
            Wanted::Any => None,
        };
        lock(&self.queries).extend(name.map(|it| Query::new(kind, namespace, &it)));
        self.below.list_with(kind, namespace, wanted)
    }
}

/// What a selector needs goes by its text, as one that lists its namespaces needs only those.
impl<T: ClusterView> ClusterView for Recorder<'_, T> {
    fn known_namespaces(&self) -> Result<KnownNamespaces, Miss> {
        self.below.known_namespaces()
    }
}
