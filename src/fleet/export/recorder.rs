//! Learning what templates read by letting them read.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use crate::api::kube::object::split_api_version;
use crate::fleet::snapshot::{ClusterView, KnownNamespaces, NAMESPACE};
use crate::template::{HOLE, Lookup, Miss, ObjectKind, Stored};
use crate::yaml::Text;

/// By group and kind, the versions in the order in which they were first asked for.
pub(super) type Kinds = BTreeMap<(Text, Text), Vec<Text>>;

/// A server that notes each kind that is asked of it.
pub(super) struct Recorder<'a, T> {
    below: &'a T,
    kinds: Mutex<Kinds>,
}

impl<'a, T> Recorder<'a, T> {
    pub fn new(below: &'a T) -> Self {
        let kinds = Mutex::default();
        Self { below, kinds }
    }

    /// Leaves out what no server could have, such as a kind that is still a template.
    pub fn note(&self, kind: ObjectKind) {
        let (group, version) = split_api_version(kind.api_version);
        let is_plain = |text: &str| {
            !text.contains(HOLE)
                && text
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || ".-".contains(c))
        };
        if kind.kind.is_empty() || ![group, version, kind.kind].into_iter().all(is_plain) {
            return;
        }
        let mut kinds = self.kinds.lock().unwrap_or_else(PoisonError::into_inner);
        let versions = kinds.entry((group.into(), kind.kind.into())).or_default();
        if !version.is_empty() && !versions.iter().any(|known| known == version) {
            versions.push(version.into());
        }
    }

    pub fn into_kinds(self) -> Kinds {
        self.kinds
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T: Lookup> Lookup for Recorder<'_, T> {
    fn is_namespaced(&self, kind: ObjectKind) -> Result<bool, Miss> {
        self.note(kind);
        self.below.is_namespaced(kind)
    }

    fn get(&self, kind: ObjectKind, namespace: &str, name: &str) -> Result<Option<&Stored>, Miss> {
        self.note(kind);
        self.below.get(kind, namespace, name)
    }

    fn list(&self, kind: ObjectKind, namespace: &str) -> Result<Vec<&Stored>, Miss> {
        self.note(kind);
        self.below.list(kind, namespace)
    }
}

impl<T: ClusterView> ClusterView for Recorder<'_, T> {
    fn known_namespaces(&self) -> Result<KnownNamespaces, Miss> {
        self.note(NAMESPACE);
        self.below.known_namespaces()
    }
}
