//! The placements that a cluster's labels may satisfy. A fleet may have one for each of its clusters,
//! and matching each selector on each cluster would then take most of a run.

use rustc_hash::FxHashMap;

use super::criteria::Criteria;
use crate::fleet::snapshot::Cluster;

type Label<'a> = (&'a str, &'a str);

pub(super) struct ByLabel<'a> {
    /// For each placement, whether it needs no label.
    needs_none: Vec<bool>,
    /// The positions of the others, under the labels of which they need one.
    needing: FxHashMap<Label<'a>, Vec<usize>>,
}

impl<'a> ByLabel<'a> {
    pub fn new(
        placements: impl Iterator<Item = Option<&'a Criteria>>,
        clusters: &[Cluster],
    ) -> Self {
        let mut holders: FxHashMap<Label, usize> = FxHashMap::default();
        for label in clusters.iter().flat_map(Cluster::labels) {
            *holders.entry(label).or_default() += 1;
        }
        let count = |key: &str, value: &str| holders.get(&(key, value)).copied().unwrap_or(0);
        let (mut needs_none, mut needing) = (Vec::new(), FxHashMap::<_, Vec<_>>::default());
        for (position, criteria) in placements.enumerate() {
            let needed = criteria.and_then(|it| it.needed_labels(count));
            needs_none.push(needed.is_none());
            for label in needed.unwrap_or_default() {
                needing.entry(label).or_default().push(position);
            }
        }
        Self {
            needs_none,
            needing,
        }
    }

    /// For each placement, whether the cluster has a label that it needs, or it needs none.
    pub fn on(&self, cluster: &'a Cluster) -> Vec<bool> {
        let mut has_label = self.needs_none.clone();
        for label in cluster.labels() {
            for &position in self.needing.get(&label).into_iter().flatten() {
                has_label[position] = true;
            }
        }
        has_label
    }
}
