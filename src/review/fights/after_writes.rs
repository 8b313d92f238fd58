//! A cluster once its enforced templates have written, where selectors and lookups find more, or
//! less, than in the export.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::demand::{Demand, Knowledge, Namespaces};
use super::enforcer::ResolvedEnforcer;
use super::rounds::enforce;
use crate::api::kube::object::Identity;
use crate::fleet::snapshot::{Changed, Export};
use crate::template::{Lookup, ObjectKind, Wanted};
use crate::yaml::Node;

/// How long a chain of templates is followed, of which each acts on what the last has written.
const MOST_PASSES: usize = 4;

pub(super) struct AfterWrites<'a> {
    /// By position among the policies.
    writers: BTreeMap<usize, ResolvedEnforcer<'a>>,
    pub cluster: Changed<'a>,
}

impl<'a> AfterWrites<'a> {
    /// Also returns all that is demanded on the way, each as it was last.
    pub fn new(
        writers: BTreeMap<usize, ResolvedEnforcer<'a>>,
        export: &'a Export,
    ) -> (Self, Vec<Demand>) {
        let mut cluster = Changed::new(export);
        let mut all: Vec<Demand> = Vec::new();
        for _ in 0..MOST_PASSES {
            let (mut latest, mut has_written) = (Vec::new(), false);
            for writer in writers.values() {
                let mut demands = writer.demands(&cluster);
                for demand in &demands {
                    has_written |= write(demand, &mut cluster);
                }
                latest.append(&mut demands);
            }
            let renewed = FxHashSet::from_iter(latest.iter().map(Demand::key));
            all.retain(|demand| !renewed.contains(&demand.key()));
            all.append(&mut latest);
            if !has_written {
                break;
            }
        }
        (Self { writers, cluster }, all)
    }

    /// What becomes of a demand while its object is `live`; `None` if it is no longer made.
    pub fn renew(&self, demand: &Demand, target: &Identity, live: Option<&Node>) -> Option<Demand> {
        let Some(writer) = self.writers.get(&demand.origin.0) else {
            return Some(demand.clone());
        };
        let mut cluster = Changed::new(&self.cluster);
        cluster.set(target, live.cloned());
        let mut demands = writer.demands(&cluster);
        demands.retain(|it| {
            it.origin == demand.origin && it.object.identity() == demand.object.identity()
        });
        // Raw text may give several entries for one object.
        let same = demands.iter().position(|it| it.entry == demand.entry);
        demands.into_iter().nth(same.unwrap_or(0))
    }
}

/// Enforces a demand, and says whether that changes anything.
fn write(demand: &Demand, cluster: &mut Changed) -> bool {
    let (Namespaces::Known(namespaces), Knowledge::Whole) = (&demand.namespaces, &demand.knowledge)
    else {
        return false;
    };
    let kind = ObjectKind::new(demand.object.api_version(), &demand.kind);
    let mut writes = Vec::new();
    for namespace in namespaces {
        let found = match &*demand.name {
            "" => cluster
                .list_with(kind, namespace, Wanted::Any)
                .map(|all| all.into_iter().map(Some).collect()),
            name => cluster.get(kind, namespace, name).map(|found| vec![found]),
        };
        for stored in found.unwrap_or_default() {
            let live = stored.map(|stored| &stored.object);
            let mut target = live.unwrap_or(&demand.object).identity();
            target.namespace = namespace.into();
            writes.extend(enforce(demand, live).map(|leaves| (target, leaves)));
        }
    }
    let has_written = !writes.is_empty();
    for (target, leaves) in writes {
        cluster.set(&target, leaves);
    }
    has_written
}
