//! Looking for fights on one cluster after another, with the work shared between them.

use std::collections::BTreeMap;
use std::ptr;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::aftermath::Aftermath;
use super::audience::Audience;
use super::bout::{Cause, Fight, Ring, fights};
use super::claim::{Claim, Knowledge};
use super::contender::{Claims, Contender, size_with_claims};
use super::contest::{Contest, contests};
use super::overlap::Overlap;
use super::parties::Names;
use super::tally::Tally;
use crate::api::ocm::dependency_graph::{DependencyGraph, Sets};
use crate::api::ocm::policy::Policy;
use crate::diagnostic::Diagnostic;
use crate::fleet::delivery::{Arrival, Doubt, Resolver, kept};
use crate::fleet::snapshot::{Cluster, Export};
use crate::template::{Lookup, ObjectKind};
use crate::yaml::{Node, Text};

/// By position in the tally, each feud with the number of its objects.
type Feuds = BTreeMap<usize, usize>;

/// A cluster's export, and the cluster after the writes if those may change what is claimed.
type Ground<'a> = (&'a Export, Option<&'a Aftermath<'a>>);

pub struct Search<'a> {
    policies: &'a [Policy<'a>],
    /// The policies from this position on stand for bare templates.
    bare_from: usize,
    resolver: Box<dyn Fn(Policy<'a>) -> Resolver<'a> + 'a>,
    /// For each template of each policy, whether it is applied while all complies.
    unconditional: Vec<Vec<bool>>,
    /// By position among the policies.
    contenders: BTreeMap<usize, Contender<'a>>,
    /// The feuds among some shared batches, and among some of their claims on one object.
    by_batches: FxHashMap<Vec<*const Vec<Claim>>, Feuds>,
    by_claims: FxHashMap<Vec<*const Claim>, Vec<usize>>,
    /// By position among the policies, for what each writes on the cluster at hand.
    slots: FxHashMap<usize, kept::Slot>,
    tally: Tally,
}

impl<'a> Search<'a> {
    pub fn new(
        policies: &'a [Policy<'a>],
        sets: &Sets<'a>,
        resolver: impl Fn(Policy<'a>) -> Resolver<'a> + 'a,
    ) -> Self {
        let overlap = Overlap::new(policies);
        // A template that is applied only while something does not comply is meant to undo things.
        let graph = DependencyGraph::new(policies, sets);
        let mut conditional = graph.conditional().into_iter();
        let (mut contenders, mut unconditional) = (BTreeMap::new(), Vec::new());
        for (position, &policy) in policies.iter().enumerate() {
            let (mut takes_part, mut is_applied) = (Vec::new(), Vec::new());
            for (template, is_conditional) in policy.templates().zip(conditional.by_ref()) {
                takes_part.push(!is_conditional && overlap.involves(template));
                is_applied.push(!is_conditional && !policy.is_disabled());
            }
            unconditional.push(is_applied);
            if takes_part.contains(&true) && !policy.is_disabled() {
                let contender = Contender::new((position, policy), takes_part, resolver(policy));
                contenders.insert(position, contender);
            }
        }
        Self {
            policies,
            bare_from: policies.len(),
            resolver: Box::new(resolver),
            unconditional,
            contenders,
            by_batches: FxHashMap::default(),
            by_claims: FxHashMap::default(),
            slots: FxHashMap::default(),
            tally: Tally::default(),
        }
    }

    /// Calls the policies from a position on by the kind of their one template.
    pub fn with_bare_templates(mut self, from: usize) -> Self {
        self.bare_from = from;
        self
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
        self.settle(&claims, (&Export::absent(), None), None, true);
    }

    /// Looks at one cluster. `arrival` tells how the policy at a position gets there, if it does.
    pub fn on(
        &mut self,
        cluster: &Cluster,
        export: Option<&Export>,
        arrival: impl Fn(usize) -> Option<Arrival>,
    ) {
        self.tally.next_cluster();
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
        let mut aftermath = None;
        if let Some(export) = export
            && self.contenders.values().any(Contender::reads_cluster)
        {
            let (found, claims) = self.aftermath(cluster, export, arrival);
            (aftermath, sure.own) = (Some(found), claims);
        }
        let absent = Export::absent();
        let export = (export.unwrap_or(&absent), aftermath.as_ref());
        self.settle(&sure, export, Some(&cluster.name), true);
        if !doubtful.shared.is_empty() || !doubtful.own.is_empty() {
            doubtful.shared.append(&mut sure.shared);
            doubtful.own.append(&mut sure.own);
            self.settle(&doubtful, export, Some(&cluster.name), false);
        }
    }

    /// The fights, and those that depend on something unknown.
    pub fn finish(self) -> (Vec<Diagnostic>, Vec<Doubt>) {
        self.tally.finish(Names {
            policies: self.policies,
            bare_from: self.bare_from,
        })
    }

    /// Even a policy that shares no object may write what the selector of another finds.
    fn aftermath<'e>(
        &mut self,
        cluster: &Cluster,
        export: &'e Export,
        arrival: impl Fn(usize) -> Option<Arrival>,
    ) -> (Aftermath<'e>, Vec<Claim>)
    where
        'a: 'e,
    {
        let mut writers = BTreeMap::new();
        for (position, &policy) in self.policies.iter().enumerate() {
            let Some(arrival) = arrival(position).filter(|it| !it.may_be_absent) else {
                continue;
            };
            let takes_part = self.unconditional[position].clone();
            let contender = Contender::new((position, policy), takes_part, (self.resolver)(policy));
            if let Some(writer) = contender.into_writer(cluster, export, arrival) {
                self.slots
                    .entry(position)
                    .or_default()
                    .hold(size_with_claims(&writer.received));
                writers.insert(position, writer);
            }
        }
        Aftermath::new(writers, export)
    }

    fn settle(&mut self, claims: &Claims, on: Ground, name: Option<&Text>, is_sure: bool) {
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
        let forbidden =
            FxHashSet::from_iter(claims.own.iter().filter_map(Claim::forbidden_namespace));
        let is_involved = |claim: &&Claim| {
            meets_own(claim)
                || claim.forbidden_namespace().is_some()
                || (!forbidden.is_empty() && forbidden.contains(claim.object.namespace()))
        };
        let involved = Vec::from_iter(shared().filter(is_involved).chain(&claims.own));
        let cluster: &dyn Lookup = match on {
            (_, Some(aftermath)) => &aftermath.cluster,
            (export, None) => export,
        };
        let mut feuds = Feuds::new();
        for contest in contests(&involved, cluster) {
            for feud in self.feuds_of(&contest, on) {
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
                let found = self.feuds_of(&contest, (&export, None));
                self.by_claims.insert(key.clone(), found);
            }
            for &feud in &self.by_claims[&key] {
                *feuds.entry(feud).or_default() += 1;
            }
        }
        feuds
    }

    fn feuds_of(&mut self, contest: &Contest, (export, aftermath): Ground) -> Vec<usize> {
        if contest.is_over_namespace {
            return self
                .tally
                .add(&[Fight::certain(vec![0, 1], Cause::Namespace)], contest);
        }
        let (claims, object) = (&contest.claims, &contest.claims[0].object);
        let kind = ObjectKind::new(object.api_version(), object.object_kind());
        let exported = export.get(kind, contest.namespace.name, contest.name);
        let mut ring = Ring {
            start: exported.unwrap_or_default().map(|stored| &stored.object),
            ..Ring::default()
        };
        let mut found = fights(claims, ring);

        let mut target = object.identity();
        (target.namespace, target.name) = (contest.namespace.name.into(), contest.name.into());
        let renew = |claim: &Claim, live: Option<&Node>| aftermath?.renew(claim, &target, live);
        // Resolving before each write is slow, so it serves only to confirm a new fight.
        if aftermath.is_some() && !found.iter().all(|it| self.tally.is_confirmed(it, contest)) {
            ring.renew = Some(&renew);
            found = fights(claims, ring);
        }
        // Without an export most templates are undetermined, which `check` says already.
        if !export.is_absent() && claims.iter().any(|it| it.knowledge != Knowledge::Whole) {
            ring.supposes = true;
            if aftermath.is_some() {
                ring.renew = Some(&renew);
            }
            found.extend(fights(claims, ring));
        }
        self.tally.add(&found, contest)
    }
}
