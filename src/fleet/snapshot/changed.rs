//! A cluster after some writes.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::export::{in_version, key, within};
use super::view::{CRD, ClusterView, KnownNamespaces, NAMESPACE};
use crate::api::kube::object::Identity;
use crate::api::schema::Definition;
use crate::api::secret;
use crate::template::{Lookup, Miss, ObjectKind, Stored, Wanted};
use crate::yaml::{Node, Text};

/// By `namespace/name`, with `None` for an object that has been deleted.
type Changes = BTreeMap<Text, Option<Stored>>;

pub struct Changed<'a> {
    below: &'a (dyn ClusterView + Sync),
    /// By group and kind.
    changes: FxHashMap<(Text, Text), Changes>,
    /// The namespaces that have been deleted, and with them all that was in them.
    emptied: FxHashSet<Text>,
    /// By group and kind, the CRDs that have been created or deleted, which leaves no objects.
    definitions: FxHashMap<(Text, Text), Option<Node>>,
}

impl<'a> Changed<'a> {
    pub fn new(below: &'a (dyn ClusterView + Sync)) -> Self {
        Self {
            below,
            changes: FxHashMap::default(),
            emptied: FxHashSet::default(),
            definitions: FxHashMap::default(),
        }
    }

    pub fn is_unchanged(&self) -> bool {
        self.changes.is_empty()
    }

    /// Stores an object, or deletes it.
    pub fn set(&mut self, identity: &Identity, object: Option<Node>) {
        let kind = (identity.group.clone(), identity.kind.clone());
        if object.is_none() && identity.group.is_empty() && identity.kind == NAMESPACE.kind {
            self.emptied.insert(identity.name.clone());
            for changes in self.changes.values_mut() {
                for key in Vec::from_iter(within(changes, &identity.name).map(|it| it.0.clone())) {
                    changes.remove(&key);
                }
            }
        }
        if identity.kind == CRD.kind && identity.group == CRD.group() {
            self.set_definition(&identity.name, object.as_ref());
        }
        let stored = object.map(|object| Stored::new(secret::mark(&object)));
        let changes = self.changes.entry(kind).or_default();
        changes.insert(key(&identity.namespace, &identity.name), stored);
    }

    fn set_definition(&mut self, name: &str, new: Option<&Node>) {
        let old = self
            .get(CRD, "", name)
            .unwrap_or_default()
            .map(|it| it.object.clone());
        if let (Some(definition), None) | (None, Some(definition)) = (old.as_ref(), new) {
            let spec = &definition["spec"];
            let kind = (
                spec["group"].text().into(),
                spec["names"]["kind"].text().into(),
            );
            self.changes.remove(&kind);
            self.definitions.insert(kind, new.cloned());
        }
    }

    /// `None` unless the kind's CRD has been created or deleted.
    fn new_definition(&self, kind: ObjectKind) -> Result<Option<&Node>, Miss> {
        if self.definitions.is_empty() {
            return Ok(None);
        }
        match self
            .definitions
            .get(&(kind.group().into(), kind.kind.into()))
        {
            Some(None) => Err(Miss::NotServed),
            found => Ok(found.and_then(Option::as_ref)),
        }
    }

    fn of_kind(&self, kind: ObjectKind) -> Option<&Changes> {
        self.changes.get(&(kind.group().into(), kind.kind.into()))
    }
}

impl Lookup for Changed<'_> {
    fn cluster_name(&self) -> Option<&str> {
        self.below.cluster_name()
    }

    fn definition(&self, kind: ObjectKind) -> Option<Definition<'_>> {
        let written = self
            .of_kind(CRD)
            .into_iter()
            .flat_map(Changes::values)
            .flatten();
        let mut written = written.map(|it| Definition(&it.object));
        let found = written.find(|it| it.group_and_kind() == (kind.group(), kind.kind));
        found.or_else(|| self.below.definition(kind))
    }

    fn is_namespaced(&self, kind: ObjectKind) -> Result<bool, Miss> {
        match self.new_definition(kind)? {
            Some(definition) => Ok(definition["spec"]["scope"].text() != "Cluster"),
            None => self.below.is_namespaced(kind),
        }
    }

    fn get(&self, kind: ObjectKind, namespace: &str, name: &str) -> Result<Option<&Stored>, Miss> {
        let (changes, is_new) = (self.of_kind(kind), self.new_definition(kind)?.is_some());
        match changes.and_then(|changes| changes.get(&key(namespace, name))) {
            Some(Some(stored)) => in_version(std::slice::from_ref(stored), kind).map(Some),
            Some(None) => Ok(None),
            None if is_new || self.emptied.contains(namespace) => Ok(None),
            None => self.below.get(kind, namespace, name),
        }
    }

    fn list_with(
        &self,
        kind: ObjectKind,
        namespace: &str,
        wanted: Wanted,
    ) -> Result<Vec<&Stored>, Miss> {
        let mut listed = match self.new_definition(kind)? {
            Some(_) => Vec::new(),
            None => self.below.list_with(kind, namespace, wanted)?,
        };
        listed.retain(|it| !self.emptied.contains(it.object.namespace()));
        let Some(changes) = self.of_kind(kind) else {
            return Ok(listed);
        };
        let mut all = BTreeMap::new();
        for stored in listed {
            all.insert(key(stored.object.namespace(), stored.object.name()), stored);
        }
        for (key, change) in within(changes, namespace) {
            match change {
                Some(stored) => {
                    all.insert(key.clone(), in_version(std::slice::from_ref(stored), kind)?)
                }
                None => all.remove(key),
            };
        }
        Ok(all.into_values().collect())
    }
}

impl ClusterView for Changed<'_> {
    fn known_namespaces(&self) -> Result<KnownNamespaces, Miss> {
        let mut known = self.below.known_namespaces()?;
        for (key, change) in self.of_kind(NAMESPACE).into_iter().flatten() {
            let name = key.trim_start_matches('/');
            match change {
                Some(stored) => known
                    .by_name
                    .insert(name.into(), Some(stored.object.clone())),
                None => known.by_name.remove(name),
            };
        }
        Ok(known)
    }
}
