//! The resources that a kustomization has gathered, in order.

use rustc_hash::FxHashMap;

use super::id::Id;
use super::index::{IndexKey, IndexTerm, ResourceIndex};
use super::resource::Resource;
use super::stop::{Stop, hand_over};
use crate::diagnostic::{Code, Diagnostic, Result, Span};
use crate::yaml::{Budget, Node};

#[derive(Default)]
pub(super) struct ResourceSet {
    /// A deleted resource leaves its slot empty, so that positions never change.
    slots: Vec<Option<Resource>>,
    /// How many resources have each identity. A step may leave two with the same.
    holders: FxHashMap<Id, usize>,
    count: usize,
    index: ResourceIndex,
    /// Limits what replacements and generators add, as each replacement can double an object.
    pub budget: Budget,
}

impl ResourceSet {
    pub fn append(&mut self, resource: Resource) -> Result<()> {
        if self.holders.contains_key(&resource.id)
            && let Some(first) = self.iter().find(|first| first.id == resource.id)
        {
            return Err(twice(&first.node, &resource.node, Span::NONE));
        }
        self.holders.insert(resource.id.clone(), 1);
        self.count += 1;
        self.index.add(self.slots.len(), &resource);
        self.slots.push(Some(resource));
        Ok(())
    }

    pub fn iter(&self) -> impl Iterator<Item = &Resource> {
        self.slots.iter().flatten()
    }

    pub fn into_vec(self) -> Vec<Resource> {
        self.slots.into_iter().flatten().collect()
    }

    /// The resource at a position that [`Self::find`] has given.
    pub fn get(&self, position: usize) -> &Resource {
        self.slots[position].as_ref().expect("it was just found")
    }

    /// The positions of the resources that pass a test, which none does without all the `terms`.
    pub fn find(&mut self, terms: &[IndexTerm], test: impl Fn(&Resource) -> bool) -> Vec<usize> {
        let mut found = self.index.candidates(terms, &self.slots);
        found.retain(|&position| self.slots[position].as_ref().is_some_and(&test));
        found
    }

    /// The positions of the resources that have, or had, an identity.
    pub fn find_id(&mut self, id: &Id) -> Vec<usize> {
        let terms = [
            IndexTerm::exactly(IndexKey::Name, id.name.clone()),
            IndexTerm::exactly(IndexKey::Namespace, id.selectable_namespace()),
        ];
        self.find(&terms, |resource| resource.ids().any(|known| known == id))
    }

    pub fn edit<T>(
        &mut self,
        position: usize,
        change: impl FnOnce(&mut Resource, &mut Budget) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let resource = self.slots[position].as_mut().expect("it was just found");
        let before = resource.id.clone();
        let result = change(resource, &mut self.budget)?;
        self.index.add(position, resource);
        if resource.id != before {
            *self.holders.entry(resource.id.clone()).or_default() += 1;
            self.release(&before);
        }
        Ok(result)
    }

    pub fn edit_all(
        &mut self,
        change: impl Fn(&mut Resource) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        for position in self.find(&[], |_| true) {
            self.edit(position, |resource, _| change(resource))?;
        }
        Ok(())
    }

    pub fn remove(&mut self, position: usize) {
        if let Some(resource) = self.slots[position].take() {
            self.count -= 1;
            self.release(&resource.id);
        }
    }

    fn release(&mut self, id: &Id) {
        match self.holders.get_mut(id) {
            Some(holders) if *holders > 1 => *holders -= 1,
            _ => drop(self.holders.remove(id)),
        }
    }

    /// Fails if the step at `cause` has made two objects one.
    pub fn check_unique(&self, cause: Span) -> Result<()> {
        if self.holders.len() == self.count {
            return Ok(());
        }
        let mut seen = FxHashMap::default();
        for resource in self.iter() {
            if let Some(first) = seen.insert(&resource.id, &resource.node) {
                return Err(twice(first, &resource.node, cause));
            }
        }
        Ok(())
    }

    /// [`Self::check_unique`] for a step after which kustomize does not check. A duplicate is an
    /// error there only if a later step still finds it.
    pub fn hand_over_duplicates(&self, cause: Span) -> Result<(), Stop> {
        if self.holders.len() != self.count {
            return hand_over(cause, "a step that gives two objects one name");
        }
        Ok(())
    }
}

/// `cause` is the step that made two objects one, if any did.
pub(super) fn twice(first: &Node, second: &Node, cause: Span) -> Diagnostic {
    let metadata = &second["metadata"];
    let what = if metadata["name"].is_secret() || metadata["namespace"].is_secret() {
        format!("one {}", second.object_kind())
    } else {
        second.identity().to_string()
    };
    Code::InvalidKustomization
        .at(
            cause.or(second.span),
            format!("the kustomization has {what} twice"),
        )
        .about_kind(second.object_kind())
        .related(first.span, "one is here")
        .related(second.span, "the other is here")
        .help("remove or rename one")
}
