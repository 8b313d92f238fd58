//! A cluster of which there is no export, so that only the hub's copy of its claims is known.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::cluster::Cluster;
use super::export::Export;
use super::view::{ClusterView, KnownNamespaces};
use crate::template::{Lookup, Miss, ObjectKind, Stored, Wanted};

/// A longer name is no claim's, and would be kept with the result.
const LONGEST_NAME: usize = 253;

pub struct Unexported<'a> {
    pub cluster: &'a Cluster,
    pub absent: &'a Export,
    /// The names that were asked for, found or not. Clusters that agree on them share a result.
    pub claims_read: RefCell<BTreeSet<String>>,
}

impl Lookup for Unexported<'_> {
    fn is_absent(&self) -> bool {
        true
    }

    fn reported_claim(&self, name: &str) -> Option<&str> {
        if name.len() > LONGEST_NAME {
            return None;
        }
        self.claims_read.borrow_mut().insert(name.into());
        self.cluster.claim(name)
    }

    fn is_namespaced(&self, kind: ObjectKind) -> Result<bool, Miss> {
        self.absent.is_namespaced(kind)
    }

    fn get(&self, kind: ObjectKind, namespace: &str, name: &str) -> Result<Option<&Stored>, Miss> {
        self.absent.get(kind, namespace, name)
    }

    fn list_with(
        &self,
        kind: ObjectKind,
        namespace: &str,
        wanted: Wanted,
    ) -> Result<Vec<&Stored>, Miss> {
        self.absent.list_with(kind, namespace, wanted)
    }
}

impl ClusterView for Unexported<'_> {
    fn known_namespaces(&self) -> Result<KnownNamespaces, Miss> {
        self.absent.known_namespaces()
    }
}
