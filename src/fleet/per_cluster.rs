//! A value for each cluster, where most clusters have the same.

use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub struct PerCluster<T> {
    values: Vec<Arc<T>>,
    positions: FxHashMap<Arc<T>, u32>,
    /// For each cluster so far, the position of its value.
    pub by_cluster: Vec<u32>,
}

impl<T> Default for PerCluster<T> {
    fn default() -> Self {
        Self {
            values: Vec::new(),
            positions: FxHashMap::default(),
            by_cluster: Vec::new(),
        }
    }
}

impl<T: Hash + Eq> PerCluster<T> {
    /// The position of a value, which is added if it is new.
    pub fn class_of(&mut self, value: T) -> u32 {
        if let Some(&known) = self.positions.get(&value) {
            return known;
        }
        let (value, position) = (Arc::new(value), self.values.len() as u32);
        self.values.push(value.clone());
        self.positions.insert(value, position);
        position
    }

    pub fn count(&self) -> usize {
        self.values.len()
    }

    pub fn value(&self, class: u32) -> &T {
        &self.values[class as usize]
    }

    /// The value of the cluster at `index`.
    pub fn on(&self, index: usize) -> &T {
        self.value(self.by_cluster[index])
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.values.iter().map(|value| &**value)
    }

    /// Each value, with the positions of the clusters that have it.
    pub fn into_members(self) -> impl Iterator<Item = (Arc<T>, Vec<usize>)> {
        let mut members = vec![Vec::new(); self.values.len()];
        for (cluster, &class) in self.by_cluster.iter().enumerate() {
            members[class as usize].push(cluster);
        }
        self.values.into_iter().zip(members)
    }
}
