//! Looking for fights on one cluster after another, with the work shared between them.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::audience::Audience;
use super::bout::fights;
use super::claim::{Claim, Claimant};
use super::contest::contests;
use super::overlap::Overlap;
use super::tally::Tally;
use crate::diagnostic::Diagnostic;
use crate::export::Export;
use crate::fleet::Cluster;
use crate::ocm::configuration_policy::ConfigurationPolicy;
use crate::ocm::dependency_graph::{DependencyGraph, Sets};
use crate::ocm::policy::{Policy, Template};
use crate::resolve::{Arrival, Doubt, Received, Resolver, Surroundings};
use crate::template::{Lookup, ObjectKind, Outcome};
use crate::yaml::Text;

/// The claims of one policy as some clusters receive it.
struct Batch {
    /// `None` if no other cluster will have the same.
    id: Option<usize>,
    claims: Vec<Claim>,
}

/// A policy that shares an object with another, or with itself.
struct Contender<'a> {
    policy: Policy<'a>,
    /// For each template, whether it could take part in a fight.
    takes_part: Vec<bool>,
    resolver: Resolver<'a>,
    on_any: Option<Rc<Received>>,
    /// By a result that the resolver shares.
    batches: FxHashMap<(*const Received, Arrival), Rc<Batch>>,
    /// Those results, so that no address is used again.
    shared: Vec<Rc<Received>>,
}

/// By position in the tally, each feud with the number of its objects.
type Feuds = BTreeMap<usize, usize>;

pub struct Search<'a> {
    policies: &'a [Policy<'a>],
    /// By position among the policies.
    contenders: BTreeMap<usize, Contender<'a>>,
    batch_count: usize,
    /// What is known of a cluster by its batches, and of an object by its claims in those.
    by_batches: FxHashMap<Vec<usize>, Feuds>,
    by_claims: FxHashMap<Vec<(usize, usize)>, Vec<usize>>,
    tally: Tally,
}

impl<'a> Search<'a> {
    pub fn new(
        policies: &'a [Policy<'a>],
        sets: &Sets<'a>,
        resolver: impl Fn(Policy<'a>, Surroundings<'a>) -> Resolver<'a>,
        surroundings: Surroundings<'a>,
    ) -> Self {
        let overlap = Overlap::new(policies);
        // A template that is applied only while something does not comply is meant to undo things.
        let mut conditional = DependencyGraph::new(policies, sets)
            .conditional()
            .into_iter();
        let mut contenders = BTreeMap::new();
        for (position, &policy) in policies.iter().enumerate() {
            let mut takes_part = Vec::new();
            for (template, is_conditional) in policy.templates().zip(conditional.by_ref()) {
                takes_part.push(!is_conditional && overlap.involves(template));
            }
            if takes_part.contains(&true) && !policy.is_disabled() {
                let contender = Contender {
                    policy,
                    takes_part,
                    resolver: resolver(policy, surroundings),
                    on_any: None,
                    batches: FxHashMap::default(),
                    shared: Vec::new(),
                };
                contenders.insert(position, contender);
            }
        }
        Self {
            policies,
            contenders,
            batch_count: 0,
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
        let (export, mut batches) = (Export::absent(), Vec::new());
        for (&position, &arrival) in audience {
            if let Some(contender) = self.contenders.get_mut(&position)
                && contender.may_enforce(arrival)
            {
                let resolve = || Rc::new(contender.resolver.on_any());
                let received = contender.on_any.get_or_insert_with(resolve).clone();
                let count = &mut self.batch_count;
                batches.push(contender.batch(position, &received, arrival, &export, count));
            }
        }
        self.settle(&batches, &export, None, true);
    }

    /// Looks at one cluster. `arrival` tells how the policy at a position gets there, if it does.
    pub fn on(
        &mut self,
        cluster: &Cluster,
        export: Option<&Export>,
        arrival: impl Fn(usize) -> Option<Arrival>,
    ) {
        let absent = Export::absent();
        let objects = export.unwrap_or(&absent);
        let (mut sure, mut possible) = (Vec::new(), Vec::new());
        for (&position, contender) in &mut self.contenders {
            let Some(arrival) = arrival(position).filter(|&it| contender.may_enforce(it)) else {
                continue;
            };
            let received = contender.resolver.on(cluster, export);
            let batch =
                contender.batch(position, &received, arrival, objects, &mut self.batch_count);
            if !arrival.may_be_absent {
                sure.push(batch.clone());
            }
            possible.push(batch);
        }
        self.settle(&sure, objects, Some(&cluster.name), true);
        if possible.len() > sure.len() {
            self.settle(&possible, objects, Some(&cluster.name), false);
        }
    }

    /// The fights, and those that depend on something unknown.
    pub fn finish(self) -> (Vec<Diagnostic>, Vec<Doubt>) {
        self.tally.finish(self.policies)
    }

    fn settle(&mut self, batches: &[Rc<Batch>], export: &Export, name: Option<&Text>, sure: bool) {
        let key: Option<Vec<usize>> = batches.iter().map(|batch| batch.id).collect();
        let known = key.as_ref().and_then(|key| self.by_batches.get(key));
        let feuds = match known {
            Some(feuds) => feuds.clone(),
            None => self.feuds(batches, export),
        };
        for (&feud, &objects) in &feuds {
            self.tally.place(feud, objects, name, sure);
        }
        if let Some(key) = key {
            self.by_batches.insert(key, feuds);
        }
    }

    fn feuds(&mut self, batches: &[Rc<Batch>], export: &Export) -> Feuds {
        let (mut claims, mut ids) = (Vec::new(), Vec::new());
        for batch in batches {
            claims.extend(&batch.claims);
            ids.extend((0..batch.claims.len()).map(|index| Some((batch.id?, index))));
        }
        let mut feuds = Feuds::new();
        for contest in contests(&claims, export) {
            let key: Option<Vec<_>> = contest.claims.iter().map(|&claim| ids[claim]).collect();
            let known = key.as_ref().and_then(|key| self.by_claims.get(key));
            let found = known.cloned().unwrap_or_else(|| {
                let parties = Vec::from_iter(contest.claims.iter().map(|&claim| claims[claim]));
                let object = &parties[0].object;
                let kind = ObjectKind::new(object.api_version(), object.object_kind());
                let exported = export.get(kind, contest.namespace.name, contest.name);
                let start = exported.unwrap_or_default().map(|stored| &stored.object);
                let fights = fights(&parties, start).into_iter();
                Vec::from_iter(fights.map(|fight| self.tally.add(&fight, &contest, &parties)))
            });
            for &feud in &found {
                *feuds.entry(feud).or_default() += 1;
            }
            if let Some(key) = key {
                self.by_claims.insert(key, found);
            }
        }
        feuds
    }
}

impl Contender<'_> {
    fn may_enforce(&self, arrival: Arrival) -> bool {
        let mut templates = self.policy.templates().zip(&self.takes_part);
        templates
            .any(|(it, &takes_part)| takes_part && arrival.enforces(it, self.policy) != Some(false))
    }

    fn batch(
        &mut self,
        position: usize,
        received: &Rc<Received>,
        arrival: Arrival,
        cluster: &dyn Lookup,
        batch_count: &mut usize,
    ) -> Rc<Batch> {
        let key = (Rc::as_ptr(received), arrival);
        if let Some(batch) = self.batches.get(&key) {
            return batch.clone();
        }
        let mut claims = Vec::new();
        for (index, (written, received)) in self.policy.templates().zip(&**received).enumerate() {
            let item = match &received.hub {
                Outcome::Done(object) => written.with_object(object),
                _ => written.0.clone(),
            };
            let template = Template(&item);
            // A policy that may be absent is only ever part of a doubt.
            let is_enforced = arrival.enforces(template, self.policy);
            let configuration = template.as_configuration_policy();
            if self.takes_part[index]
                && is_enforced.unwrap_or(arrival.may_be_absent)
                && !configuration.is_some_and(ConfigurationPolicy::rests_when_compliant)
            {
                let claimant = Claimant {
                    policy: position,
                    written,
                    received,
                    cluster,
                };
                claims.append(&mut claimant.claims());
            }
        }
        if Rc::strong_count(received) == 1 {
            return Rc::new(Batch { id: None, claims });
        }
        *batch_count += 1;
        let id = Some(*batch_count);
        let batch = Rc::new(Batch { id, claims });
        self.batches.insert(key, batch.clone());
        self.shared.push(received.clone());
        batch
    }
}
