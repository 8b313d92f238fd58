//! Learning what templates read by letting them read.

use std::collections::BTreeSet;
use std::sync::Mutex;

use super::server::Query;
use crate::fleet::snapshot::{ClusterView, KnownNamespaces};
use crate::template::{Lookup, Miss, ObjectKind, Stored};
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

    fn list(&self, kind: ObjectKind, namespace: &str) -> Result<Vec<&Stored>, Miss> {
        lock(&self.queries).insert(Query::new(kind, namespace, ""));
        self.below.list(kind, namespace)
    }
}

/// What a selector needs goes by its text, as one that lists its namespaces needs only those.
impl<T: ClusterView> ClusterView for Recorder<'_, T> {
    fn known_namespaces(&self) -> Result<KnownNamespaces, Miss> {
        self.below.known_namespaces()
    }
}
