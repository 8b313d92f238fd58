//! What becomes of each object as it arrives, and the limit on all of them.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::clocks::without_clocks;
use super::collect::Request;
use super::needs::Side;
use super::outline::outline;
use super::server::{GroupAndKind, Taker};
use super::withholding::without_confidential;
use crate::api::kube::object::split_api_version;
use crate::fleet::snapshot::Extent;
use crate::yaml::{self, Node, Text};

/// What the objects of one export may take of memory, as `size` counts it.
pub const MAX_BYTES: usize = 300 << 20;

/// What has been asked for of a kind in one version.
#[derive(Default)]
pub(super) struct Asked {
    pub whole: Extent,
    /// Whole or as an outline.
    pub any: Extent,
}

/// By group, kind and version.
pub(super) type AskedByKind = BTreeMap<(GroupAndKind, Text), Asked>;

pub(super) struct Keeper<'a> {
    pub request: &'a Request<'a>,
    pub asked: &'a AskedByKind,
    pub bytes: &'a AtomicUsize,
}

impl Taker for Keeper<'_> {
    fn take(&self, object: Node) -> Option<Node> {
        let (group, version) = split_api_version(object.api_version());
        let asked = self
            .asked
            .get(&((group.into(), object.object_kind().into()), version.into()));
        let (namespace, name) = (object.namespace(), object.name());
        let mut object = without_clocks(&object);
        if asked.is_some_and(|it| it.any.contains(namespace, name) && !it.whole.has(&object)) {
            object = outline(&object, self.request.side == Side::Hub);
        }
        if !self.request.keeps_secrets {
            object = without_confidential(&object);
        }
        let size = size(&object, 0);
        if self.bytes.fetch_add(size, Ordering::Relaxed) + size > self.request.max_bytes {
            self.give_back(vec![object]);
            return None;
        }
        Some(object)
    }

    fn give_back(&self, objects: Vec<Node>) {
        self.bytes.fetch_sub(
            objects.iter().map(|it| size(it, 0)).sum(),
            Ordering::Relaxed,
        );
    }
}

/// Text is in memory three times in the end: in the tree, in its document, and in the whole file.
fn size(node: &Node, depth: usize) -> usize {
    let keys: usize = node.entries().iter().map(|it| it.key.len()).sum();
    let indentation = 4 * depth * node.text().lines().count();
    let children: usize = node.children().map(|it| size(it, depth + 1)).sum();
    size_of::<yaml::Entry>() + 3 * (keys + node.text().len() + indentation) + children
}
