//! Looking for fights on one cluster after another, with the work shared between them.

use std::collections::BTreeMap;
use std::ptr;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::audience::Audience;
use super::bout::fights;
use super::claim::Claim;
use super::contender::{Claims, Contender};
use super::contest::{Contest, contests};
use super::overlap::Overlap;
use super::tally::Tally;
use crate::diagnostic::Diagnostic;
use crate::export::Export;
use crate::fleet::Cluster;
use crate::ocm::dependency_graph::{DependencyGraph, Sets};
use crate::ocm::policy::Policy;
use crate::resolve::{Arrival, Doubt, Resolver};
use crate::template::{Lookup, ObjectKind};
use crate::yaml::Text;

/// By position in the tally, each feud with the number of its objects.
type Feuds = BTreeMap<usize, usize>;

pub struct Search<'a> {
    policies: &'a [Policy<'a>],
    /// By position among the policies.
    contenders: BTreeMap<usize, Contender<'a>>,
    /// The feuds among some shared batches, and among some of their claims on one object.
    by_batches: FxHashMap<Vec<*const Vec<Claim>>, Feuds>,
    by_claims: FxHashMap<Vec<*const Claim>, Vec<usize>>,
    tally: Tally,
}

impl<'a> Search<'a> {
    pub fn new(
        policies: &'a [Policy<'a>],
        sets: &Sets<'a>,
        resolver: impl Fn(Policy<'a>) -> Resolver<'a>,
    ) -> Self {
        let overlap = Overlap::new(policies);
        // A template that is applied only while something does not comply is meant to undo things.
        let graph = DependencyGraph::new(policies, sets);
        let mut conditional = graph.conditional().into_iter();
        let mut contenders = BTreeMap::new();
        for (position, &policy) in policies.iter().enumerate() {
            let mut takes_part = Vec::new();
            for (template, is_conditional) in policy.templates().zip(conditional.by_ref()) {
                takes_part.push(!is_conditional && overlap.involves(template));
            }
            if takes_part.contains(&true) && !policy.is_disabled() {
                let contender = Contender::new((position, policy), takes_part, resolver(policy));
                contenders.insert(position, contender);
            }
        }
        Self {
            policies,
            contenders,
            by_batches: FxHashMap::default(),
            by_claims: FxHashMap::default(),
            tally: Tally::default(),
        }
    }

    /// Whether no fight is possible, wherever the policies go.
    pub fn is_idle(&self) -> bool {
        self.contenders.is_empty()
    }

    /// Looks at what holds on any cluster that gets these policies.
    pub fn on_any(&mut self, audience: &Audience) {
        let mut claims = Claims::default();
        for (position, &arrival) in audience {
            if let Some(contender) = self.contenders.get_mut(position) {
                contender.add_to(&mut claims, (None, None), arrival);
            }
        }
        self.settle(&claims, &Export::absent(), None, true);
    }

    /// Looks at one cluster. `arrival` tells how the policy at a position gets there, if it does.
    pub fn on(
        &mut self,
        cluster: &Cluster,
        export: Option<&Export>,
        arrival: impl Fn(usize) -> Option<Arrival>,
    ) {
        let (mut sure, mut doubtful) = (Claims::default(), Claims::default());
        for (&position, contender) in &mut self.contenders {
            if let Some(arrival) = arrival(position) {
                let claims = if arrival.may_be_absent {
                    &mut doubtful
                } else {
                    &mut sure
                };
                contender.add_to(claims, (Some(cluster), export), arrival);
            }
        }
        let absent = Export::absent();
        let export = export.unwrap_or(&absent);
        self.settle(&sure, export, Some(&cluster.name), true);
        if !doubtful.shared.is_empty() || !doubtful.own.is_empty() {
            doubtful.shared.append(&mut sure.shared);
            doubtful.own.append(&mut sure.own);
            self.settle(&doubtful, export, Some(&cluster.name), false);
        }
    }

    /// The fights, and those that depend on something unknown.
    pub fn finish(self) -> (Vec<Diagnostic>, Vec<Doubt>) {
        self.tally.finish(self.policies)
    }

    fn settle(&mut self, claims: &Claims, export: &Export, name: Option<&Text>, is_sure: bool) {
        let shared = || claims.shared.iter().flat_map(|batch| batch.iter());
        let key = Vec::from_iter(claims.shared.iter().map(Rc::as_ptr));
        if !self.by_batches.contains_key(&key) {
            let feuds = self.shared_feuds(&Vec::from_iter(shared()));
            self.by_batches.insert(key.clone(), feuds);
        }
        for (&feud, &objects) in &self.by_batches[&key] {
            self.tally.place(feud, objects, name, is_sure);
        }
        if claims.own.is_empty() {
            return;
        }
        let kinds = FxHashSet::from_iter(claims.own.iter().map(|it| &*it.kind));
        let names = FxHashSet::from_iter(claims.own.iter().map(|it| (&*it.kind, &*it.name)));
        let meets_own = |claim: &&Claim| match (&*claim.kind, &*claim.name) {
            (kind, "") => kinds.contains(kind),
            (kind, name) => names.contains(&(kind, name)) || names.contains(&(kind, "")),
        };
        let involved = Vec::from_iter(shared().filter(meets_own).chain(&claims.own));
        let mut feuds = Feuds::new();
        for contest in contests(&involved, export) {
            for feud in self.feuds_of(&contest, export) {
                *feuds.entry(feud).or_default() += 1;
            }
        }
        for (feud, objects) in feuds {
            self.tally.place(feud, objects, name, is_sure);
        }
    }

    fn shared_feuds(&mut self, claims: &[&Claim]) -> Feuds {
        let (export, mut feuds) = (Export::absent(), Feuds::new());
        for contest in contests(claims, &export) {
            let key = Vec::from_iter(contest.claims.iter().copied().map(ptr::from_ref));
            if !self.by_claims.contains_key(&key) {
                let found = self.feuds_of(&contest, &export);
                self.by_claims.insert(key.clone(), found);
            }
            for &feud in &self.by_claims[&key] {
                *feuds.entry(feud).or_default() += 1;
            }
        }
        feuds
    }

    fn feuds_of(&mut self, contest: &Contest, export: &Export) -> Vec<usize> {
        let object = &contest.claims[0].object;
        let kind = ObjectKind::new(object.api_version(), object.object_kind());
        let exported = export.get(kind, contest.namespace.name, contest.name);
        let start = exported.unwrap_or_default().map(|stored| &stored.object);
        let fights = fights(&contest.claims, start).into_iter();
        fights
            .map(|fight| self.tally.add(&fight, contest))
            .collect()
    }
}
