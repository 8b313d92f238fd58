//! A cluster once its enforced templates have written, where selectors and lookups find more, or
//! less, than in the export.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::bout::enforce;
use super::claim::{Claim, Knowledge, Namespaces};
use super::contender::Writer;
use crate::api::kube::object::Identity;
use crate::fleet::snapshot::{Changed, Export};
use crate::template::{Lookup, ObjectKind};
use crate::yaml::Node;

/// How long a chain of templates is followed, of which each acts on what the last has written.
const MOST_PASSES: usize = 4;

pub(super) struct Aftermath<'a> {
    /// By position among the policies.
    writers: BTreeMap<usize, Writer<'a>>,
    pub cluster: Changed<'a>,
}

impl<'a> Aftermath<'a> {
    /// Also returns all that is claimed on the way, each as it was last.
    pub fn new(writers: BTreeMap<usize, Writer<'a>>, export: &'a Export) -> (Self, Vec<Claim>) {
        let mut cluster = Changed::new(export);
        let mut all: Vec<Claim> = Vec::new();
        for _ in 0..MOST_PASSES {
            let (mut latest, mut has_written) = (Vec::new(), false);
            for writer in writers.values() {
                let mut claims = writer.claims(&cluster);
                for claim in &claims {
                    has_written |= write(claim, &mut cluster);
                }
                latest.append(&mut claims);
            }
            let renewed = FxHashSet::from_iter(latest.iter().map(Claim::key));
            all.retain(|claim| !renewed.contains(&claim.key()));
            all.append(&mut latest);
            if !has_written {
                break;
            }
        }
        (Self { writers, cluster }, all)
    }

    /// What becomes of a claim while its object is `live`; `None` if it is no longer made.
    pub fn renew(&self, claim: &Claim, target: &Identity, live: Option<&Node>) -> Option<Claim> {
        let Some(writer) = self.writers.get(&claim.origin.0) else {
            return Some(claim.clone());
        };
        let mut cluster = Changed::new(&self.cluster);
        cluster.set(target, live.cloned());
        let mut claims = writer.claims(&cluster);
        claims.retain(|it| {
            it.origin == claim.origin && it.object.identity() == claim.object.identity()
        });
        // Raw text may give several entries for one object.
        let same = claims.iter().position(|it| it.entry == claim.entry);
        claims.into_iter().nth(same.unwrap_or(0))
    }
}

/// Enforces a claim, and says whether that changes anything.
fn write(claim: &Claim, cluster: &mut Changed) -> bool {
    let (Namespaces::Known(namespaces), Knowledge::Whole) = (&claim.namespaces, &claim.knowledge)
    else {
        return false;
    };
    let kind = ObjectKind::new(claim.object.api_version(), &claim.kind);
    let mut writes = Vec::new();
    for namespace in namespaces {
        let found = match &*claim.name {
            "" => cluster
                .list(kind, namespace)
                .map(|all| all.into_iter().map(Some).collect()),
            name => cluster.get(kind, namespace, name).map(|found| vec![found]),
        };
        for stored in found.unwrap_or_default() {
            let live = stored.map(|stored| &stored.object);
            let mut target = live.unwrap_or(&claim.object).identity();
            target.namespace = namespace.into();
            writes.extend(enforce(claim, live).map(|leaves| (target, leaves)));
        }
    }
    let has_written = !writes.is_empty();
    for (target, leaves) in writes {
        cluster.set(&target, leaves);
    }
    has_written
}
