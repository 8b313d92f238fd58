//! Which object a reference means. Follows `SubsetThatCouldBeReferencedByResource` and
//! `selectReferral` (kustomize v5.8.1).

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostic::Span;
use crate::kustomize::id::{Gvk, or_default};
use crate::kustomize::resource::{AffixSide, Resource};
use crate::kustomize::stop::{Stop, hand_over};
use crate::yaml::Text;

/// A name, and all else that decides what it means.
pub(super) struct NameReference<'a> {
    pub referrer: &'a Resource,
    /// The namespaces of a RoleBinding's service accounts, into which it can see.
    pub subject_namespaces: &'a [&'a str],
    pub referent: &'a Gvk,
    /// The type that a `roleRef` gives beside the name.
    pub role: Option<&'a Gvk>,
    pub name: &'a str,
    /// The namespace beside the name, if the reference is a mapping with both.
    pub namespace: Option<&'a str>,
    pub is_mapping: bool,
    pub span: Span,
}

/// A part of the objects that had one kind and name. Overlays can make very many of those.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum CandidateGroup<'a> {
    All,
    /// By the first or the present namespace.
    Namespace(Option<&'a str>),
    /// By all that was added on one side of the name.
    Affixes(AffixSide, &'a [Text]),
    /// By what was added there last.
    LastAffixes(AffixSide, &'a [Text]),
}

/// The objects that a step may have renamed or moved.
pub(super) struct Referents<'a> {
    resources: &'a [Resource],
    by_former_name: FxHashMap<(&'a str, &'a str, CandidateGroup<'a>), Vec<usize>>,
    /// For each first namespace of any object, the namespaces that are now written on those.
    moves: FxHashMap<&'a str, FxHashSet<&'a str>>,
}

impl<'a> Referents<'a> {
    /// Only objects of the given `kinds` can be found.
    pub fn new(resources: &'a [Resource], kinds: &FxHashSet<&str>) -> Self {
        let mut by_former_name: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        let mut moves: FxHashMap<_, FxHashSet<_>> = FxHashMap::default();
        for (position, resource) in resources.iter().enumerate() {
            let first_namespace = resource.original().namespace.as_deref();
            if let Some(first) = first_namespace {
                moves
                    .entry(first)
                    .or_default()
                    .insert(resource.node.namespace());
            }
            if !kinds.contains(resource.id.kind.as_str()) {
                continue;
            }
            let mut groups = vec![
                CandidateGroup::All,
                CandidateGroup::Namespace(first_namespace),
                CandidateGroup::Namespace(resource.id.namespace.as_deref()),
            ];
            for side in [AffixSide::Prefix, AffixSide::Suffix] {
                let affixes = resource.affixes(side);
                groups.push(CandidateGroup::Affixes(side, affixes));
                for start in 1..affixes.len() {
                    groups.push(CandidateGroup::LastAffixes(side, &affixes[start..]));
                }
            }
            for id in &resource.previous {
                for &group in &groups {
                    let key = (id.kind.as_str(), id.name.as_str(), group);
                    let positions = by_former_name.entry(key).or_default();
                    if positions.last() != Some(&position) {
                        positions.push(position);
                    }
                }
            }
        }
        Self {
            resources,
            by_former_name,
            moves,
        }
    }

    pub fn find(&self, reference: &NameReference) -> Result<Option<&'a Resource>, Stop> {
        if self.positions(reference, CandidateGroup::All).is_empty() {
            return Ok(None);
        }
        let groups = reference.namespace_groups();
        let by_first_namespace = self.means_first_namespace(reference);
        let fits = |resource: &&Resource| reference.fits(resource, by_first_namespace);
        let mut fitting = self.members(reference, &groups).filter(fits);
        let Some(first) = fitting.next() else {
            return Ok(None);
        };
        if fitting.all(|other| std::ptr::eq(first, other)) {
            return Ok(Some(first));
        }
        let groups = self.narrowed_by_affixes(reference, groups.clone());
        let mut namesakes: Vec<&Resource> = self.members(reference, &groups).filter(fits).collect();
        namesakes.sort_by_key(|resource| std::ptr::from_ref(*resource));
        namesakes.dedup_by_key(|resource| std::ptr::from_ref(*resource));
        reference.choose(namesakes)
    }

    /// The smallest groups that hold every namesake whose affixes can agree with the referrer's.
    fn narrowed_by_affixes<'r>(
        &self,
        reference: &NameReference<'r>,
        mut groups: Vec<CandidateGroup<'r>>,
    ) -> Vec<CandidateGroup<'r>> {
        for side in [AffixSide::Prefix, AffixSide::Suffix] {
            let affixes = reference.referrer.affixes(side);
            if affixes.is_empty() {
                continue;
            }
            let mut choice = vec![CandidateGroup::LastAffixes(side, affixes)];
            for start in 0..=affixes.len() {
                choice.push(CandidateGroup::Affixes(side, &affixes[start..]));
            }
            if self.size(reference, &choice) < self.size(reference, &groups) {
                groups = choice;
            }
        }
        groups
    }

    fn positions<'s>(
        &'s self,
        reference: &NameReference<'s>,
        group: CandidateGroup<'s>,
    ) -> &'s [usize] {
        let key = (reference.referent.kind.as_str(), reference.name, group);
        self.by_former_name.get(&key).map_or(&[], Vec::as_slice)
    }

    fn size(&self, reference: &NameReference, groups: &[CandidateGroup]) -> usize {
        let sizes = groups
            .iter()
            .map(|group| self.positions(reference, *group).len());
        sizes.sum()
    }

    /// An object comes up once for each of its groups.
    fn members<'s>(
        &'s self,
        reference: &'s NameReference,
        groups: &'s [CandidateGroup],
    ) -> impl Iterator<Item = &'a Resource> + 's {
        let positions = groups
            .iter()
            .flat_map(|group| self.positions(reference, *group));
        positions.map(|position| &self.resources[*position])
    }

    /// A written namespace is a first one if any object that the referrer sees came from there.
    fn means_first_namespace(&self, reference: &NameReference) -> bool {
        let Some(now) = reference
            .namespace
            .and_then(|written| self.moves.get(written))
        else {
            return false;
        };
        let Some(own) = reference.referrer.id.namespace.as_deref() else {
            return true;
        };
        now.contains(own)
            || (own == "default" && now.contains(""))
            || reference
                .subject_namespaces
                .iter()
                .any(|seen| now.contains(seen))
    }
}

impl<'r> NameReference<'r> {
    /// Groups that hold every object whose namespace can fit.
    fn namespace_groups(&self) -> Vec<CandidateGroup<'r>> {
        if self.namespace.is_some() {
            return vec![CandidateGroup::Namespace(self.namespace)];
        }
        let Some(own) = self.referrer.id.namespace.as_deref() else {
            return vec![CandidateGroup::All];
        };
        let mut groups = vec![
            CandidateGroup::Namespace(None),
            CandidateGroup::Namespace(Some(own)),
        ];
        for namespace in self.subject_namespaces {
            groups.push(CandidateGroup::Namespace(Some(or_default(namespace))));
        }
        groups
    }

    fn fits(&self, resource: &Resource, by_first_namespace: bool) -> bool {
        let id = &resource.id;
        if !self.referent.matches(id) || self.role.is_some_and(|role| !role.matches(id)) {
            return false;
        }
        let compared = if by_first_namespace {
            resource.original()
        } else {
            id
        };
        if self.namespace.is_some() && compared.namespace.as_deref() != self.namespace {
            return false;
        }
        let own = &self.referrer.id.namespace;
        let is_subject = || {
            id.kind == "ServiceAccount"
                && self.subject_namespaces.contains(&resource.node.namespace())
        };
        own.is_none() || id.namespace.is_none() || id.namespace == *own || is_subject()
    }

    /// Of several namesakes, the one that has been through the same overlays as the referrer.
    fn choose<'a>(&self, mut namesakes: Vec<&'a Resource>) -> Result<Option<&'a Resource>, Stop> {
        let referrer = self.referrer;
        let may_agree = |a: &[Text], b: &[Text]| a.ends_with(b) || b.ends_with(a);
        let agree = |a: &[Text], b: &[Text]| may_agree(a, b) && a.is_empty() == b.is_empty();
        namesakes.retain(|each| {
            may_agree(&each.prefixes, &referrer.prefixes)
                && may_agree(&each.suffixes, &referrer.suffixes)
        });
        if namesakes.len() > 1 {
            namesakes.retain(|each| {
                agree(&each.prefixes, &referrer.prefixes)
                    && agree(&each.suffixes, &referrer.suffixes)
            });
        }
        let Some(first) = namesakes.first() else {
            return Ok(None);
        };
        let reads_the_same = |other: &&Resource| {
            other.id.name == first.id.name
                && (!self.is_mapping || other.node.namespace() == first.node.namespace())
        };
        if !namesakes.iter().all(reads_the_same) {
            return hand_over(self.span, "a reference that fits several objects");
        }
        Ok(Some(first))
    }
}
