//! What is known of a cluster's namespaces, which may be less than a lookup of all would need.

use std::collections::BTreeMap;

use crate::template::{Lookup, Miss, ObjectKind};
use crate::yaml::{Node, Text};

pub const CRD: ObjectKind = ObjectKind::new("apiextensions.k8s.io/v1", "CustomResourceDefinition");
pub const NAMESPACE: ObjectKind = ObjectKind::new("v1", "Namespace");

/// The objects of a managed cluster.
pub trait ClusterView: Lookup {
    fn known_namespaces(&self) -> Result<KnownNamespaces, Miss>;
}

pub struct KnownNamespaces {
    /// By name. One that is known only by the objects in it has no Namespace.
    pub by_name: BTreeMap<Text, Option<Node>>,
    /// Why there may be others.
    pub doubt: Option<String>,
}
