//! The results of one policy that several clusters may share.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustc_hash::FxHashMap;

use super::hub::Inputs;
use super::received::Received;
use crate::fleet::snapshot::Cluster;
use crate::yaml::Text;

/// Bounds the memory of results that turn out not to be shared.
const MOST_RESULTS: usize = 256;
/// Of the results of all policies. One that finds no room is resolved again for each cluster.
const MOST_BYTES: usize = 64 << 20;

static BYTES: AtomicUsize = AtomicUsize::new(0);

/// The results that depend on these labels and claims, by their values.
struct Group {
    inputs: Inputs,
    results: FxHashMap<Vec<Option<Text>>, Arc<Received>>,
}

impl Group {
    fn key(&self, cluster: &Cluster) -> Vec<Option<Text>> {
        let labels = self.inputs.labels.iter().map(|key| cluster.label(key));
        let claims = self.inputs.claims.iter().map(|name| cluster.claim(name));
        labels.chain(claims).map(|it| it.map(Text::from)).collect()
    }
}

#[derive(Default)]
pub(super) struct Shared {
    groups: Vec<Group>,
    count: usize,
    /// Numbers start at 1, as 0 is that of the result for any cluster.
    last_number: u32,
    bytes: usize,
}

impl Shared {
    pub fn get(&self, cluster: &Cluster) -> Option<Arc<Received>> {
        let mut groups = self.groups.iter();
        groups.find_map(|group| group.results.get(&group.key(cluster)).cloned())
    }

    /// Keeps a result that depends on these inputs of the cluster, if there is room.
    ///
    /// One that went past a limit needs no room. Resolving it again would count as another runaway,
    /// and what is reported must not depend on what other threads keep.
    pub fn insert(
        &mut self,
        inputs: Inputs,
        cluster: &Cluster,
        mut result: Received,
        is_runaway: bool,
    ) -> Arc<Received> {
        if !is_runaway && !self.reserve(result.size()) {
            return Arc::new(result);
        }
        self.last_number += 1;
        result.shared_as = Some(self.last_number);
        let result = Arc::new(result);
        let known = self.groups.iter().position(|group| group.inputs == inputs);
        let index = known.unwrap_or(self.groups.len());
        if known.is_none() {
            let results = FxHashMap::default();
            self.groups.push(Group { inputs, results });
        }
        let group = &mut self.groups[index];
        group.results.insert(group.key(cluster), result.clone());
        result
    }

    fn reserve(&mut self, bytes: usize) -> bool {
        if self.count == MOST_RESULTS {
            return false;
        }
        if BYTES.fetch_add(bytes, Ordering::Relaxed) + bytes > MOST_BYTES {
            BYTES.fetch_sub(bytes, Ordering::Relaxed);
            return false;
        }
        self.count += 1;
        self.bytes += bytes;
        true
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        BYTES.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}
