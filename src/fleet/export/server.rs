//! What is asked of an API server. No request writes.

use crate::api::kube::object::split_api_version;
use crate::fleet::snapshot::CoveredKind;
use crate::template::ObjectKind;
use crate::yaml::{Node, Text};

pub type GroupAndKind = (Text, Text);

/// Some objects of one kind. An empty version stands for the preferred one, and an empty namespace
/// or name for any. The name may also be a selector, as in an `Extent`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Query {
    pub group: Text,
    pub kind: Text,
    pub version: Text,
    pub namespace: Text,
    pub name: Text,
}

impl Query {
    pub fn new(kind: ObjectKind, namespace: &str, name: &str) -> Self {
        let (group, version) = split_api_version(kind.api_version);
        Self {
            group: group.into(),
            kind: kind.kind.into(),
            version: version.into(),
            namespace: namespace.into(),
            name: name.into(),
        }
    }

    pub fn group_and_kind(&self) -> GroupAndKind {
        (self.group.clone(), self.kind.clone())
    }
}

pub struct Answer {
    pub queries: Vec<Query>,
    pub objects: Result<Vec<Node>, Failure>,
}

pub enum Failure {
    /// With the server's reason, such as that the account may not read it.
    Refused(String),
    TooLarge,
}

/// What is done with the objects as they arrive, so that no answer is in memory whole.
pub trait Taker: Sync {
    /// What is kept of an object that was asked for; `None` if there is no room for it.
    fn take(&self, object: Node) -> Option<Node>;

    /// Frees the room of objects that are not kept after all.
    fn give_back(&self, objects: Vec<Node>);
}

pub trait ApiServer {
    /// How a kind is served, with the preferred version first, or why that cannot be told.
    fn kind(&self, group: &str, kind: &str) -> Result<CoveredKind, String>;

    /// The name of the CRD of a kind that is served, if it may have one.
    fn definition_name(&self, group: &str, kind: &str) -> Option<Text>;

    /// Each query is of a version that is served, and is in just one answer.
    fn fetch(&self, queries: Vec<Query>, taker: &dyn Taker) -> anyhow::Result<Vec<Answer>>;
}
