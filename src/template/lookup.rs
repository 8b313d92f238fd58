//! The trait through which templates read objects.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use crate::api::kube::object::{LAST_APPLIED, split_api_version};
use crate::api::kube::selector::Selector;
use crate::api::schema::Definition;
use crate::api::secret::Maker;
use crate::yaml::{Node, Text};

#[derive(Clone, Copy)]
pub struct ObjectKind<'a> {
    pub api_version: &'a str,
    pub kind: &'a str,
}

impl<'a> ObjectKind<'a> {
    pub const fn new(api_version: &'a str, kind: &'a str) -> Self {
        Self { api_version, kind }
    }

    pub fn group(self) -> &'a str {
        split_api_version(self.api_version).0
    }
}

/// Why a lookup has no answer.
pub enum Miss {
    /// The API server has no such kind.
    NotServed,
    Undetermined(String),
}

/// Which objects a list must have, as an export may cover only some.
#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    All,
    Matching(&'a Selector),
    /// Whichever are known.
    Any,
}

/// The objects of one API server, as far as they are known.
pub trait Lookup {
    /// Whether nothing at all is known of the server.
    fn is_absent(&self) -> bool {
        false
    }

    /// A ClusterClaim's value as the hub has it. The agent reports only some claims, so `None`
    /// does not mean that the cluster lacks it.
    fn reported_claim(&self, _name: &str) -> Option<&str> {
        None
    }

    /// The name of the managed cluster whose export it is.
    fn cluster_name(&self) -> Option<&str> {
        None
    }

    /// On a hub, what in the sources makes Secrets, there or on the clusters.
    fn secret_makers(&self) -> &[Maker] {
        &[]
    }

    /// The CRD of a kind, if it is known. It may be an outline.
    fn definition(&self, _kind: ObjectKind) -> Option<Definition<'_>> {
        None
    }

    fn is_namespaced(&self, kind: ObjectKind) -> Result<bool, Miss>;

    /// The namespace is empty for a cluster-scoped kind.
    fn get(&self, kind: ObjectKind, namespace: &str, name: &str) -> Result<Option<&Stored>, Miss>;

    /// In the order of `namespace/name`. An empty namespace stands for all.
    fn list(&self, kind: ObjectKind, namespace: &str) -> Result<Vec<&Stored>, Miss> {
        self.list_with(kind, namespace, Wanted::All)
    }

    /// The same with at least those that are wanted, and perhaps others.
    fn list_with(
        &self,
        kind: ObjectKind,
        namespace: &str,
        wanted: Wanted,
    ) -> Result<Vec<&Stored>, Miss>;
}

/// The entries of an object's `data`.
pub(super) struct DataIndex {
    pub by_key: FxHashMap<Text, Node>,
    pub has_only_scalars: bool,
}

/// An object as an API server holds it, with its secrets marked.
pub struct Stored {
    pub object: Node,
    /// kubectl's annotation, which templates do not see.
    last_applied: Option<Node>,
    /// A ConfigMap may have a key for each of thousands of clusters.
    data: OnceLock<Arc<DataIndex>>,
}

impl Stored {
    pub fn new(object: Node) -> Self {
        Self {
            last_applied: object.annotations().get(LAST_APPLIED).cloned(),
            object: object.without_bookkeeping(),
            data: OnceLock::new(),
        }
    }

    /// The object as an update starts from it. kubectl's copy may hold any value that was secret.
    pub fn to_update(&self) -> Node {
        match self.last_applied.clone() {
            Some(copy) => self
                .object
                .with_annotation(LAST_APPLIED, copy.into_secret()),
            None => self.object.clone(),
        }
    }

    /// The value of a key of `data`.
    pub(super) fn data(&self, key: &str) -> Option<&Node> {
        self.data_index().by_key.get(key)
    }

    pub(super) fn data_index(&self) -> &Arc<DataIndex> {
        self.data.get_or_init(|| {
            let data = &self.object["data"];
            let entries = data.entries().iter();
            Arc::new(DataIndex {
                by_key: entries
                    .map(|it| (it.key.clone(), it.value.clone()))
                    .collect(),
                has_only_scalars: data.children().all(|it| !it.is_map() && !it.is_list()),
            })
        })
    }
}
