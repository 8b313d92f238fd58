//! The objects that the roots of a repository have for each other, indexed by what they serve.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::borrower::Borrower;
use crate::api::kube::object::Identity;
use crate::api::ocm::api::CLUSTER_GROUP;
use crate::api::ocm::binding::{Binding, Subject};
use crate::api::ocm::borrowed::{Borrowed, is_value};
use crate::api::ocm::cluster::ManagedCluster;
use crate::api::ocm::cluster_set::ClusterSet;
use crate::api::ocm::placement::Placement;
use crate::api::ocm::policy::Policy;
use crate::api::ocm::policy_set::PolicySet;
use crate::files;
use crate::project::Supplier;
use crate::yaml::{Node, Text};

/// An object, and the position of the supplier that has it.
#[derive(Clone, Copy)]
pub(super) struct Offer<'a> {
    pub supplier: usize,
    pub object: &'a Node,
}

/// A kind, a namespace and a name. What a supplier that is not built has is in the empty namespace.
pub(super) type Key<'a> = (&'a str, &'a str, &'a str);

pub(super) fn key_of(object: &Node) -> Key<'_> {
    (object.object_kind(), object.namespace(), object.name())
}

pub struct Offers<'a> {
    pub(super) suppliers: &'a [Supplier],
    /// All but the policies, by their own keys.
    pub(super) objects: BTreeMap<Key<'a>, Vec<Offer<'a>>>,
    /// The bindings and sets, by each policy or set that they name and that may be another build's.
    pub(super) routes: FxHashMap<Key<'a>, Vec<Offer<'a>>>,
    /// The suppliers that have each policy.
    pub(super) holders: FxHashMap<Key<'a>, Vec<usize>>,
}

pub(super) const SET_BINDING: &str = "ManagedClusterSetBinding";

impl<'a> Offers<'a> {
    pub fn new(suppliers: &'a [Supplier]) -> Self {
        let mut offers = Self {
            suppliers,
            objects: BTreeMap::new(),
            routes: FxHashMap::default(),
            holders: FxHashMap::default(),
        };
        for position in 0..suppliers.len() {
            offers.add(position);
        }
        offers
    }

    fn add(&mut self, position: usize) {
        let supplier = &self.suppliers[position];
        let key = |(kind, namespace, name): Key<'a>| {
            (kind, if supplier.is_built { namespace } else { "" }, name)
        };
        let mut policies = FxHashSet::default();
        for policy in supplier.objects.iter().filter_map(Policy::of) {
            policies.insert(key(key_of(policy.0)));
            self.holders
                .entry(key(key_of(policy.0)))
                .or_default()
                .push(position);
        }
        for object in &supplier.objects {
            let offer = Offer {
                supplier: position,
                object,
            };
            let named = named_by(object);
            if is_shared(object) || !named.is_empty() {
                self.objects
                    .entry(key(key_of(object)))
                    .or_default()
                    .push(offer);
            }
            for subject in named.into_iter().map(key) {
                if !policies.contains(&subject) {
                    self.routes.entry(subject).or_default().push(offer);
                }
            }
        }
    }

    /// What a build with these objects takes. `exported` has the objects of the hub's export.
    pub fn borrowed_by(&self, own: &[Node], hubs: &[Text], exported: &[Node]) -> Borrowed {
        Borrower::new(self, own, hubs).borrow(exported)
    }

    /// A test of whether any supplier has an object, or may.
    pub fn supplies(&self) -> impl Fn(&Node) -> bool {
        let keys = LazyCell::new(|| {
            let mut keys = FxHashSet::default();
            for supplier in self.suppliers {
                for (kind, namespace, name) in supplier.objects.iter().map(key_of) {
                    keys.insert((kind, if supplier.is_built { namespace } else { "" }, name));
                }
            }
            keys
        });
        move |object| {
            let (kind, namespace, name) = key_of(object);
            keys.contains(&(kind, namespace, name)) || keys.contains(&(kind, "", name))
        }
    }

    /// The ManagedClusters, and a sentence for each that has no one known version.
    pub fn clusters(&self) -> (Vec<&'a Node>, Vec<(Identity, String)>) {
        let (mut clusters, mut undetermined) = (Vec::new(), Vec::new());
        for (_, offers) in self.of_kind("ManagedCluster") {
            let first = offers[0].object;
            let is_alike = |it: &Offer| it.object.labels() == first.labels();
            match self.agreed(offers) {
                Ok(object) if offers.iter().all(is_alike) => clusters.push(object),
                _ => {
                    let (identity, names) = (first.identity(), self.names_of(offers));
                    let reason = format!(
                        "{identity} has no one version in {names}, so the inventory's is used."
                    );
                    undetermined.push((identity, reason));
                }
            }
        }
        (clusters, undetermined)
    }

    pub(super) fn of_kind(
        &self,
        kind: &'a str,
    ) -> impl Iterator<Item = (&Key<'a>, &Vec<Offer<'a>>)> {
        let from_there = self.objects.range((kind, "", "")..);
        from_there.take_while(move |(key, _)| key.0 == kind)
    }

    /// The object that all of some offers have, or why there is none.
    pub(super) fn agreed(&self, offers: &[Offer<'a>]) -> Result<&'a Node, String> {
        let first = offers[0].object;
        if let Some(offer) = offers
            .iter()
            .find(|it| !self.suppliers[it.supplier].is_built)
        {
            let (name, kind) = (self.names_of(&[*offer]), first.object_kind());
            return Err(format!(
                "{name} may supply the {kind} `{}`, but is not built",
                first.name()
            ));
        }
        // Overlays label the objects of one base in their own ways.
        let content = |it: &Node| {
            (
                it.without("metadata"),
                Placement::of(it).map(Placement::is_frozen),
            )
        };
        if offers[1..]
            .iter()
            .all(|it| content(it.object) == content(first))
        {
            return Ok(first);
        }
        let (names, identity) = (self.names_of(offers), first.identity());
        Err(format!(
            "{names} supply different versions of {identity}; {SAY_WHICH}"
        ))
    }

    pub(super) fn names_of(&self, offers: &[Offer]) -> String {
        let mut names = Vec::new();
        for offer in offers {
            let path = &self.suppliers[offer.supplier].path;
            names.push(format!("`{}`", files::name_of(path)));
        }
        names.dedup();
        if names.len() > 2 {
            return format!("{}, {} and {} more", names[0], names[1], names.len() - 2);
        }
        names.join(" and ")
    }
}

pub(super) const SAY_WHICH: &str = "`hubs` in the settings says which builds go together";

fn is_shared(object: &Node) -> bool {
    object.placement_kind().is_some()
        || is_value(object)
        || ManagedCluster::of(object).is_some()
        || ClusterSet::of(object).is_some()
        || object.is_a(CLUSTER_GROUP, SET_BINDING)
}

/// The policies and sets that a binding or a set names.
pub(super) fn named_by(object: &Node) -> Vec<Key<'_>> {
    let (namespace, mut named) = (object.namespace(), Vec::new());
    for subject in Binding::of(object).into_iter().flat_map(Binding::subjects) {
        named.push(match subject {
            Subject::Policy(name) => ("Policy", namespace, name.text()),
            Subject::Set(name) => ("PolicySet", namespace, name.text()),
        });
    }
    for member in PolicySet::of(object).map_or(&[][..], PolicySet::members) {
        named.push(("Policy", namespace, member.text()));
    }
    named
}
