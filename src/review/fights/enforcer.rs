//! One policy's demands on each cluster, in batches that clusters share.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::demand::{BatchNumber, Demand, DemandFinder};
use crate::api::ocm::configuration_policy::ConfigurationPolicy;
use crate::api::ocm::policy::Policy;
use crate::fleet::delivery::{
    Received, ReceivedTemplate, ReplicaTemplate, Resolver, is_enforced, kept,
};
use crate::fleet::placement::Placing;
use crate::fleet::snapshot::{Cluster, ClusterView, Export};
use crate::yaml::Node;

/// Demands that several clusters have.
#[derive(Clone)]
pub(super) struct Batch {
    pub number: BatchNumber,
    pub demands: Rc<[Demand]>,
}

/// The demands of some policies on one cluster.
#[derive(Default)]
pub(super) struct Demands {
    pub shared: Vec<Batch>,
    pub own: Vec<Demand>,
}

/// A policy that shares an object with another, or with itself.
pub(super) struct Enforcer<'a> {
    position: usize,
    policy: Policy<'a>,
    /// For each template, whether it could take part in a fight.
    takes_part: Vec<bool>,
    resolver: Resolver<'a>,
    on_any: Option<Arc<Received>>,
    /// By the number of a result that the resolver shares.
    by_result: FxHashMap<(u32, Placing), Batch>,
    /// The demands on the first cluster with a result of its own. Most recur on the others.
    usual: Option<Vec<Demand>>,
    /// By the positions of some of those.
    by_usual: FxHashMap<Vec<usize>, Batch>,
    enforces: FxHashMap<Placing, bool>,
    /// For the demands on the cluster at hand, and for the usual ones.
    slot: kept::Slot,
}

impl<'a> Enforcer<'a> {
    pub fn new(
        (position, policy): (usize, Policy<'a>),
        takes_part: Vec<bool>,
        resolver: Resolver<'a>,
    ) -> Self {
        Self {
            position,
            policy,
            takes_part,
            resolver,
            on_any: None,
            by_result: FxHashMap::default(),
            usual: None,
            by_usual: FxHashMap::default(),
            enforces: FxHashMap::default(),
            slot: kept::Slot::default(),
        }
    }

    /// Adds what it demands on a cluster, or on any.
    pub fn add_to(
        &mut self,
        demands: &mut Demands,
        (cluster, export): (Option<&Cluster>, Option<&Export>),
        placing: Placing,
    ) {
        if !self.may_enforce(placing) {
            return;
        }
        let received = match cluster {
            Some(cluster) => self.resolver.on(cluster, export),
            None => {
                let resolve = || Arc::new(self.resolver.on_any());
                self.on_any.get_or_insert_with(resolve).clone()
            }
        };
        let key = received.shared_as.map(|number| (number, placing));
        if let Some(batch) = key.and_then(|key| self.by_result.get(&key)) {
            return demands.shared.push(batch.clone());
        }
        let mut found = self.demands(
            received.iter(),
            placing,
            export.unwrap_or(&Export::absent()),
        );
        if let Some(key) = key {
            kept::count(size_with_demands(&received));
            let batch = self.new_batch(found);
            self.by_result.insert(key, batch.clone());
            return demands.shared.push(batch);
        }
        self.slot.hold(size_with_demands(&received));
        // With an export, even the same demands start from other objects.
        if export.is_none() {
            demands.shared.push(self.take_usual(&mut found));
        }
        demands.own.append(&mut found);
    }

    fn may_enforce(&mut self, placing: Placing) -> bool {
        *self.enforces.entry(placing).or_insert_with(|| {
            let mut templates = self.policy.templates().zip(&self.takes_part);
            templates.any(|(template, &takes_part)| {
                takes_part && is_enforced(template, self.policy, placing) != Ok(false)
            })
        })
    }

    fn take_usual(&mut self, demands: &mut Vec<Demand>) -> Batch {
        let usual = self.usual.get_or_insert_with(|| demands.clone());
        let mut positions = Vec::new();
        for (position, demand) in std::mem::take(demands).into_iter().enumerate() {
            match usual.get(position) {
                Some(earlier) if earlier.is_like(&demand) => positions.push(position),
                _ => demands.push(demand),
            }
        }
        if let Some(batch) = self.by_usual.get(&positions) {
            return batch.clone();
        }
        let demands = Vec::from_iter(positions.iter().map(|&it| usual[it].clone()));
        let batch = self.new_batch(demands);
        self.by_usual.insert(positions, batch.clone());
        batch
    }

    fn new_batch(&self, mut demands: Vec<Demand>) -> Batch {
        let number = (self.position, self.by_result.len() + self.by_usual.len());
        for (index, demand) in demands.iter_mut().enumerate() {
            demand.place_in_batch = (number, index);
        }
        Batch {
            number,
            demands: demands.into(),
        }
    }

    /// `None` if the cluster enforces nothing of it.
    pub fn into_writer(
        mut self,
        cluster: &Cluster,
        export: &Export,
        placing: Placing,
    ) -> Option<ResolvedEnforcer<'a>> {
        if !self.may_enforce(placing) {
            return None;
        }
        Some(ResolvedEnforcer {
            received: self.resolver.on(cluster, Some(export)),
            enforcer: self,
            placing,
        })
    }

    /// Its demands on a cluster that has changed since `received` was resolved.
    pub fn demands_again(
        &self,
        received: &Received,
        placing: Placing,
        cluster: &dyn ClusterView,
    ) -> Vec<Demand> {
        let mut again = Vec::new();
        for (written, received) in self.policy.templates().zip(received.iter()) {
            again.push(received.again(written.object(), cluster, self.resolver.surroundings()));
        }
        let latest = again
            .iter()
            .zip(received.iter())
            .map(|(new, old)| new.as_ref().unwrap_or(old));
        self.demands(latest, placing, cluster)
    }

    /// Whether what it demands may depend on what is written.
    pub fn reads_cluster(&self) -> bool {
        let reads = |node: &Node| {
            let has = |key| node.get(key).is_some();
            node.text().contains("{{") || has("namespaceSelector") || has("objectSelector")
        };
        let mut templates = self.policy.templates().zip(&self.takes_part);
        templates.any(|(template, &takes_part)| takes_part && template.object().any(&reads))
    }

    fn demands<'r>(
        &self,
        received: impl Iterator<Item = &'r ReceivedTemplate>,
        placing: Placing,
        cluster: &dyn ClusterView,
    ) -> Vec<Demand> {
        let mut demands = Vec::new();
        for (index, received) in received.enumerate() {
            let template = ReplicaTemplate::new(self.policy, index, placing, received);
            let (written, configuration) = (template.written, template.configuration());
            // A policy that may be absent is only ever part of a doubt.
            if self.takes_part[index]
                && template.is_enforced.unwrap_or(placing.is_placed.is_err())
                && !configuration.is_some_and(ConfigurationPolicy::rests_when_compliant)
            {
                let finder = DemandFinder {
                    policy: self.position,
                    written,
                    received,
                    cluster,
                };
                demands.append(&mut finder.demands());
            }
        }
        demands
    }
}

/// Demands copy the values of the result that they are made of.
pub(super) fn size_with_demands(received: &Received) -> usize {
    2 * received.size()
}

/// A policy that the cluster gets for certain.
pub(super) struct ResolvedEnforcer<'a> {
    pub enforcer: Enforcer<'a>,
    pub received: Arc<Received>,
    pub placing: Placing,
}

impl ResolvedEnforcer<'_> {
    pub fn demands(&self, cluster: &dyn ClusterView) -> Vec<Demand> {
        self.enforcer
            .demands_again(&self.received, self.placing, cluster)
    }
}
