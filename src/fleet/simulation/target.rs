//! An object that a template is about, or a pattern for some, and whether it holds another.

use super::event::Uncertainty;
use super::object_name::{ANY, ObjectName, has_secret_name};
use crate::api::kube::object::{Identity, split_api_version};
use crate::api::ocm::namespace_selector::NamespaceSelector;
use crate::fleet::compliance::ShownObject;
use crate::fleet::delivery::is_unresolved;
use crate::yaml::{Node, Text};

#[derive(Clone)]
pub struct TargetObject {
    /// It may hold a secret, so only [`TargetObject::shown`] is for reports.
    pub name: ObjectName,
    pub is_secret: bool,
    /// Whether its entry is `mustnothave`.
    pub is_forbidden: bool,
    /// Whether it has neither a name nor a selector, so that the controller never writes for it.
    pub is_only_matched: bool,
    /// `None` if it is just the object with that name.
    pub pattern: Option<Pattern>,
    /// Whether an `objectSelector` finds it, so that the controller never creates it.
    pub is_selected: bool,
    /// Whether the template has kept it off the cluster.
    pub is_kept_away: bool,
    pub creator: Creator,
    /// Why it may not be related to the template.
    pub doubt: Option<Uncertainty>,
}

/// Who made an object, which decides `DeleteIfCreated`.
#[derive(Clone, PartialEq)]
pub enum Creator {
    /// With the uid that it got.
    Template(Text),
    Other,
    Unknown,
}

#[derive(Clone)]
pub struct Pattern {
    pub doubt: Uncertainty,
    /// All that decides which objects are meant, apart from the name and the namespaces.
    pub basis: Node,
    pub namespaces: Option<Node>,
}

/// Whether some targets hold the objects of another one.
#[derive(PartialEq)]
pub enum Inclusion {
    All,
    Unknown(Uncertainty),
    /// The controller takes another version of an object for another object.
    InAnotherVersion,
    None,
}

impl TargetObject {
    pub fn named(name: ObjectName) -> Self {
        Self {
            name,
            is_secret: false,
            is_forbidden: false,
            is_only_matched: false,
            pattern: None,
            is_selected: false,
            is_kept_away: false,
            creator: Creator::Unknown,
            doubt: None,
        }
    }

    pub fn of(object: &Node) -> Self {
        Self {
            is_secret: has_secret_name(object),
            ..Self::named(ObjectName::of(object))
        }
    }

    /// An object of a judgement.
    pub fn shown_as(subject: &ShownObject, identity: &Identity) -> Self {
        let name = ObjectName {
            kind: identity.kind.clone(),
            namespace: identity.namespace.clone(),
            name: identity.name.clone(),
            ..subject.into()
        };
        Self {
            is_secret: subject.is_hidden(),
            ..Self::named(name)
        }
    }

    /// Of those that a selector finds, `mustnothave` leaves the ones that do not match.
    pub fn is_deleted_if_found(&self) -> bool {
        self.is_forbidden && !self.is_only_matched && !self.is_selected
    }

    pub fn shown(&self) -> ObjectName {
        if self.name.kind == ANY {
            return ObjectName::any();
        }
        self.name.clone().hidden_if(self.is_secret)
    }

    pub fn includes(&self, other: &TargetObject, has_other_data: bool) -> Inclusion {
        let (own, name) = (&self.name, &other.name);
        let Some(pattern) = &self.pattern else {
            let group = |name: &ObjectName| split_api_version(&name.api_version).0.to_string();
            return if other.pattern.is_some() || own.namespace != name.namespace {
                Inclusion::None
            } else if own == name {
                Inclusion::All
            } else if group(own) == group(name) {
                Inclusion::InAnotherVersion
            } else {
                Inclusion::None
            };
        };
        let selector = pattern.namespaces.as_ref().map(NamespaceSelector);
        let is_alike =
            (&own.api_version, &own.kind, &own.name) == (&name.api_version, &name.kind, &name.name);
        let Some(theirs) = &other.pattern else {
            let admits = match selector {
                Some(selector) if !selector.0.any(&|it| is_unresolved(it)) => {
                    name.namespace.is_empty() || selector.admits(&name.namespace).unwrap_or(true)
                }
                Some(_) => true,
                None => own.namespace == name.namespace || is_open(&own.namespace),
            };
            let is_by_name_alone = selector.is_some_and(is_by_name) && pattern.basis.is_null();
            return if !admits || !(is_open(&own.kind) || own.kind == name.kind) {
                Inclusion::None
            } else if is_alike && is_by_name_alone && !name.namespace.is_empty() {
                Inclusion::All
            } else {
                Inclusion::Unknown(pattern.doubt)
            };
        };
        let has_their_namespaces = match (selector, &theirs.namespaces) {
            (Some(selector), Some(theirs)) => selector.covers(NamespaceSelector(theirs)),
            (None, None) => own.namespace == name.namespace,
            _ => false,
        };
        let reads_hub = |node: &Node| node.any(&|it| it.text().contains("{{hub"));
        let may_differ = has_other_data
            && (reads_hub(&pattern.basis) || pattern.namespaces.iter().any(reads_hub));
        if is_alike && has_their_namespaces && pattern.basis == theirs.basis && !may_differ {
            Inclusion::All
        } else {
            Inclusion::None
        }
    }
}

pub fn is_by_name(selector: NamespaceSelector) -> bool {
    selector.0.is_map()
        && selector.labels().children().all(Node::is_empty)
        && !selector.0.any(&|it| is_unresolved(it))
}

pub fn is_open(part: &str) -> bool {
    part.contains(ANY) || part.contains("{{")
}
