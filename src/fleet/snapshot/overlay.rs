//! The hub as it will be once the sources are applied.

use std::collections::BTreeMap;

use super::coverage::Coverage;
use super::store::Export;
use crate::api::secret::Maker;
use crate::template::{Lookup, Miss, ObjectKind, Stored};
use crate::yaml::Node;

/// Objects that win over those of an export, and cover no kind.
pub struct Overlay<'a> {
    sources: Export,
    /// The kinds and names of those whose namespace is up to `kubectl -n`.
    unplaced: Vec<&'a Node>,
    makers: Vec<Maker>,
    below: &'a Export,
}

impl<'a> Overlay<'a> {
    pub fn new(sources: impl IntoIterator<Item = &'a Node>, below: &'a Export) -> Self {
        let sources = Vec::from_iter(sources);
        let makers = Maker::all_among(sources.iter().copied());
        let (mut placed, mut unplaced) = (Vec::new(), Vec::new());
        for object in sources {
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
            below,
        }
    }

    fn check_placed(&self, kind: ObjectKind, name: Option<&str>) -> Result<(), Miss> {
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
        self.check_placed(kind, Some(name))?;
        match self.sources.held(kind, namespace, name)? {
            None => self.below.get(kind, namespace, name),
            found => Ok(found),
        }
    }

    fn list(&self, kind: ObjectKind, namespace: &str) -> Result<Vec<&Stored>, Miss> {
        self.check_placed(kind, None)?;
        let (exported, own) = (
            self.below.list(kind, namespace)?,
            self.sources.all_held(kind, namespace)?,
        );
        if own.is_empty() {
            return Ok(exported);
        }
        let both = self.below.all_held(kind, namespace)?.into_iter().chain(own);
        Ok(BTreeMap::from_iter(both).into_values().collect())
    }
}
