//! The hub as it will be once the sources are applied.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::coverage::Coverage;
use super::export::Export;
use crate::api::kube::object::Identity;
use crate::api::secret::Maker;
use crate::template::{Lookup, Miss, ObjectKind, Stored, Wanted};
use crate::yaml::Node;

/// Objects that win over those of an export, and cover no kind.
pub struct Overlay<'a> {
    sources: Export,
    /// The kinds and names of those whose namespace is up to `kubectl -n`.
    unplaced: Vec<&'a Node>,
    pub makers: Vec<Maker>,
    /// The objects whose version is not known, each with the reason. One without a namespace may
    /// be in any.
    pub undetermined: &'a [(Identity, String)],
    below: &'a Export,
    /// What has been deleted, although the export may still have it.
    gone: FxHashSet<Identity>,
}

impl<'a> Overlay<'a> {
    pub fn new(sources: impl IntoIterator<Item = &'a Node>, below: &'a Export) -> Self {
        let sources = Vec::from_iter(sources);
        let makers = Vec::from_iter(sources.iter().copied().filter_map(Maker::of));
        let (mut placed, mut unplaced) = (Vec::new(), Vec::new());
        for object in sources {
            // A controller adds to most kinds, so without an export only these count as written.
            if below.is_absent() && !object.is_a("", "ConfigMap") && !object.is_a("", "Secret") {
                continue;
            }
            let kind = ObjectKind::new(object.api_version(), object.object_kind());
            if object.namespace().is_empty() && below.is_namespaced(kind).unwrap_or(false) {
                unplaced.push(object);
            } else {
                placed.push(object);
            }
        }
        let sources = Export::new("the sources", placed, Coverage::default());
        Self {
            sources,
            unplaced,
            makers,
            undetermined: &[],
            below,
            gone: FxHashSet::default(),
        }
    }

    pub fn without<'g>(mut self, gone: impl Iterator<Item = &'g Node>) -> Self {
        self.gone.extend(gone.map(Node::identity));
        self
    }

    fn is_gone(&self, kind: ObjectKind, namespace: &str, name: &str) -> bool {
        !self.gone.is_empty()
            && self.gone.contains(&Identity {
                kind: kind.kind.into(),
                namespace: namespace.into(),
                name: name.into(),
                group: kind.group().into(),
            })
    }

    /// Refuses a look for an object, or with no name for a list, that has no certain answer.
    fn check_known(
        &self,
        kind: ObjectKind,
        namespace: &str,
        name: Option<&str>,
    ) -> Result<(), Miss> {
        for (object, reason) in self.undetermined {
            let may_be_there =
                object.namespace.is_empty() || ["", &object.namespace].contains(&namespace);
            if object.kind == kind.kind && may_be_there && name.is_none_or(|it| it == object.name) {
                return Err(Miss::Undetermined(reason.clone()));
            }
        }
        for object in &self.unplaced {
            if object.is_a(kind.group(), kind.kind) && name.is_none_or(|name| name == object.name())
            {
                return Err(Miss::Undetermined(format!(
                    "`{}` has no namespace",
                    object.identity()
                )));
            }
        }
        Ok(())
    }
}

impl Lookup for Overlay<'_> {
    fn secret_makers(&self) -> &[Maker] {
        &self.makers
    }

    fn is_namespaced(&self, kind: ObjectKind) -> Result<bool, Miss> {
        match self.below.is_namespaced(kind) {
            // An object without a namespace may only be waiting for one.
            Err(Miss::Undetermined(_)) if self.sources.is_namespaced(kind).unwrap_or(false) => {
                Ok(true)
            }
            answer => answer,
        }
    }

    fn get(&self, kind: ObjectKind, namespace: &str, name: &str) -> Result<Option<&Stored>, Miss> {
        self.check_known(kind, namespace, Some(name))?;
        if self.is_gone(kind, namespace, name) {
            return Ok(None);
        }
        match self.sources.held(kind, namespace, name)? {
            None => self.below.get(kind, namespace, name),
            found => Ok(found),
        }
    }

    fn list_with(
        &self,
        kind: ObjectKind,
        namespace: &str,
        wanted: Wanted,
    ) -> Result<Vec<&Stored>, Miss> {
        self.check_known(kind, namespace, None)?;
        let mut found = self.below.list_with(kind, namespace, wanted)?;
        let own = self.sources.all_held(kind, namespace)?;
        if !own.is_empty() {
            let both = self.below.all_held(kind, namespace)?.into_iter().chain(own);
            found = BTreeMap::from_iter(both).into_values().collect();
        }
        found.retain(|it| !self.is_gone(kind, it.object.namespace(), it.object.name()));
        Ok(found)
    }
}
