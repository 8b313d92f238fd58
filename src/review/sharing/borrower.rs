//! What one build lacks, and which of the others' objects it takes for that.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::offers::{Key, Offer, Offers, SAY_WHICH, SET_BINDING, key_of, named_by};
use crate::api::kube::object::{Identity, metadata};
use crate::api::ocm::api::{POLICY_GROUP, POLICY_V1, PlacementKind};
use crate::api::ocm::binding::Binding;
use crate::api::ocm::borrowed::Borrowed;
use crate::api::ocm::policy::Policy;
use crate::api::ocm::policy_set::PolicySet;
use crate::fleet::delivery::Resolver;
use crate::map;
use crate::yaml::{Node, Text};

pub(super) struct Borrower<'a> {
    offers: &'a Offers<'a>,
    own: &'a [Node],
    hubs: &'a [Text],
    /// The suppliers that have one of its policies too, as the overlays of one base do.
    alternatives: FxHashSet<usize>,
    /// What it has, or has looked for.
    settled: FxHashSet<Key<'a>>,
    taken: BTreeMap<Key<'a>, &'a Node>,
    borrowed: Borrowed,
}

impl<'a> Borrower<'a> {
    pub fn new(offers: &'a Offers<'a>, own: &'a [Node], hubs: &'a [Text]) -> Self {
        let mut alternatives = FxHashSet::default();
        for policy in own.iter().filter_map(Policy::of) {
            for namespace in [policy.namespace(), ""] {
                let holders = offers.holders.get(&("Policy", namespace, policy.name()));
                alternatives.extend(holders.into_iter().flatten());
            }
        }
        Self {
            offers,
            own,
            hubs,
            alternatives,
            settled: own.iter().map(key_of).collect(),
            taken: BTreeMap::new(),
            borrowed: Borrowed::default(),
        }
    }

    pub fn borrow(mut self, exported: &'a [Node]) -> Borrowed {
        if (0..self.offers.suppliers.len()).all(|it| !self.goes_with(it)) {
            return self.borrowed;
        }
        let policies = Vec::from_iter(self.own.iter().filter_map(Policy::of));
        let mut subjects = BTreeSet::from_iter(policies.iter().map(|it| key_of(it.0)));
        // Sets are subjects of bindings in turn, so they go first.
        let mut bindings = Vec::new();
        for _ in ["policies", "sets"] {
            for &subject in &subjects {
                self.take_routes(subject);
            }
            let names_subject = |it: &&Node| named_by(it).iter().any(|key| subjects.contains(key));
            let on_hub = Vec::from_iter(exported.iter().filter(names_subject));
            for object in &on_hub {
                self.take(key_of(object));
            }
            let all = self.own.iter().chain(self.taken.values().copied());
            let all = Vec::from_iter(all.filter(names_subject).chain(on_hub));
            bindings.extend(all.iter().copied().filter_map(Binding::of));
            let sets = all.into_iter().filter_map(PolicySet::of);
            subjects = sets.map(|it| key_of(it.0)).collect();
        }
        for binding in bindings {
            let reference = binding.placement_ref();
            self.take((
                reference.object_kind(),
                binding.0.namespace(),
                reference["name"].text(),
            ));
        }
        for namespace in BTreeSet::from_iter(policies.iter().map(|it| it.namespace())) {
            self.take_set_bindings(namespace);
        }
        if policies.iter().any(|it| Resolver::is_needed(*it)) {
            for kind in ["ConfigMap", "Secret"] {
                for (&key, _) in self.offers.of_kind(kind) {
                    self.take(key);
                }
            }
        }
        self.borrowed
            .objects
            .extend(self.taken.into_values().cloned());
        self.borrowed
    }

    fn goes_with(&self, supplier: usize) -> bool {
        let theirs = &self.offers.suppliers[supplier].hubs;
        let are_both_named = !self.hubs.is_empty() && !theirs.is_empty();
        may_share_hub(self.hubs, theirs)
            && (are_both_named || !self.alternatives.contains(&supplier))
    }

    /// The offers for a key that may be meant for this build.
    fn meant(
        &self,
        key: Key<'a>,
        find: impl Fn(Key<'a>) -> Option<&'a Vec<Offer<'a>>>,
    ) -> Vec<Offer<'a>> {
        let mut offers = find(key).cloned().unwrap_or_default();
        if !key.1.is_empty() {
            let anywhere = find((key.0, "", key.2)).into_iter().flatten();
            offers.extend(anywhere.filter(|it| !self.offers.suppliers[it.supplier].is_built));
        }
        offers.retain(|it| self.goes_with(it.supplier));
        offers
    }

    fn take(&mut self, key: Key<'a>) {
        if !self.settled.insert(key) {
            return;
        }
        let offers = self.meant(key, |key| self.offers.objects.get(&key));
        let Some(first) = offers.first() else {
            return;
        };
        match self.offers.agreed(&offers) {
            Ok(object) => {
                self.taken.insert(key, object);
            }
            Err(reason) => {
                let identity = Identity {
                    namespace: key.1.into(),
                    ..first.object.identity()
                };
                // What may be in any namespace does not replace the build's own object.
                let is_own = |it: &Node| it.object_kind() == key.0 && it.name() == key.2;
                if !key.1.is_empty() || !self.own.iter().any(is_own) {
                    self.borrowed.undetermined.push((identity, reason));
                }
            }
        }
    }

    /// Takes the bindings and sets that name a policy or a set, if all suppliers have the same.
    fn take_routes(&mut self, subject: Key<'a>) {
        let mut offers = self.meant(subject, |key| self.offers.routes.get(&key));
        // The build's own object of that name wins.
        offers.retain(|it| {
            let key = (it.object.object_kind(), subject.1, it.object.name());
            !self.settled.contains(&key) || self.taken.contains_key(&key)
        });
        if self.all_agree(&offers) {
            for offer in offers {
                self.settled.insert(key_of(offer.object));
                self.taken.insert(key_of(offer.object), offer.object);
            }
            return;
        }
        let names = self.offers.names_of(&offers);
        let reason = if offers
            .iter()
            .all(|it| self.offers.suppliers[it.supplier].is_built)
        {
            format!("{names} bind one policy or set in different ways; {SAY_WHICH}")
        } else {
            format!("{names} may bind it, but not all is built")
        };
        let enforces = offers
            .iter()
            .any(|it| Binding::of(it.object).is_none_or(Binding::enforces));
        let (binding, placement) = unknown_binding(subject, enforces);
        self.borrowed.objects.push(binding);
        self.borrowed.undetermined.push((placement, reason));
    }

    /// Whether each supplier among some offers is built, and has the same objects as the others.
    fn all_agree(&self, offers: &[Offer]) -> bool {
        let content = |own: &[Offer]| {
            let objects = own.iter().map(|it| it.object);
            Vec::from_iter(objects.map(|it| (it.identity(), it.without("metadata"))))
        };
        let mut by_supplier = offers
            .chunk_by(|a, b| a.supplier == b.supplier)
            .map(content);
        let first = by_supplier.next();
        offers
            .iter()
            .all(|it| self.offers.suppliers[it.supplier].is_built)
            && by_supplier.all(|it| Some(it) == first)
    }

    /// A build that binds any cluster set to a namespace is taken to bind all that it needs.
    fn take_set_bindings(&mut self, namespace: &'a str) {
        let is_own = |it: &Node| it.object_kind() == SET_BINDING && it.namespace() == namespace;
        let mut offers = Vec::new();
        if !namespace.is_empty() && !self.own.iter().any(is_own) {
            let all = self.offers.objects.range((SET_BINDING, namespace, "")..);
            let all = all.take_while(|(key, _)| (key.0, key.1) == (SET_BINDING, namespace));
            offers.extend(
                all.flat_map(|(_, it)| it)
                    .filter(|it| self.goes_with(it.supplier)),
            );
        }
        offers.sort_by_key(|it: &Offer| it.supplier);
        if self.all_agree(&offers) {
            for offer in offers {
                self.take(key_of(offer.object));
                self.take(("ManagedClusterSet", "", offer.object.name()));
            }
        }
    }
}

/// Whether two builds with these hubs may go to one. One that the settings put on none goes to all.
pub fn may_share_hub(a: &[Text], b: &[Text]) -> bool {
    a.is_empty() || b.is_empty() || a.iter().any(|hub| b.contains(hub))
}

/// A binding that stands for those which are not known, and the placement that it refers to.
fn unknown_binding((kind, namespace, name): Key, enforces: bool) -> (Node, Identity) {
    let placement = Identity {
        kind: PlacementKind::Placement.name().into(),
        namespace: namespace.into(),
        name: format!("of {name}").into(),
        group: PlacementKind::Placement.group().into(),
    };
    let binding = map! {
        "apiVersion" => POLICY_V1,
        "kind" => "PlacementBinding",
        "metadata" => metadata(format!("{name}-from-another-build"), namespace),
        "placementRef" => map! {
            "apiGroup" => placement.group.clone(),
            "kind" => placement.kind.clone(),
            "name" => placement.name.clone(),
        },
        "subjects" => Node::list([map! { "apiGroup" => POLICY_GROUP, "kind" => kind, "name" => name }]),
        "bindingOverrides" => enforces.then(|| map! { "remediationAction" => "enforce" }),
    };
    (binding, placement)
}
