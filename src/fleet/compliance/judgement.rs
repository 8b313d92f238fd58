//! What is found of a template on a cluster, and what enforcing it would send.

use std::fmt;

use serde::Serialize;

use crate::api::compare::{FieldChange, compare_fields};
use crate::api::kube::object::Identity;
use crate::api::secret;
use crate::fleet::controller;
use crate::yaml::{Node, Text};

/// In the order in which the states of its templates decide that of a Policy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub enum Compliance {
    #[default]
    Compliant,
    Pending,
    Undetermined,
    NonCompliant,
}

impl Compliance {
    pub fn name(self) -> &'static str {
        match self {
            Self::Compliant => "Compliant",
            Self::Pending => "Pending",
            Self::Undetermined => "Undetermined",
            Self::NonCompliant => "NonCompliant",
        }
    }
}

/// What is found of a template, or of a part of one.
#[derive(Clone, Default)]
pub struct Judgement {
    pub compliance: Compliance,
    pub reason: String,
    /// Why parts were not judged, whose writes are therefore lacking.
    pub doubts: Vec<String>,
    pub related: Vec<Related>,
    pub writes: Vec<Write>,
}

impl Judgement {
    /// One that concerns no object.
    pub fn plain(compliance: Compliance, reason: impl Into<String>) -> Self {
        Self {
            compliance,
            reason: reason.into(),
            ..Self::default()
        }
    }

    /// The first thing that the server does not let enforcing do, as a sentence without its stop.
    pub fn refusal(&self) -> Option<String> {
        for write in &self.writes {
            if let Some(why) = &write.refusal {
                return Some(format!("{} cannot be created, as {why}", write.subject));
            }
        }
        let related = self.related.iter().find(|it| it.is_refused)?;
        Some(format!("{} {}", related.subject, related.reason))
    }

    /// Whether both say the same, and neither writes.
    pub fn is_like(&self, other: &Self) -> bool {
        self.writes.is_empty()
            && other.writes.is_empty()
            && self.compliance == other.compliance
            && self.reason == other.reason
            && self.doubts == other.doubts
            && self.related == other.related
    }

    /// Makes it undetermined, and keeps what would hold otherwise.
    pub fn cast_doubt(&mut self, why: &str) {
        self.reason = match self.compliance {
            Compliance::Undetermined => format!("{why}, and {}", self.reason),
            state => format!("{why}; if applied, it is {}: {}", state.name(), self.reason),
        };
        self.compliance = Compliance::Undetermined;
    }
}

/// An object that has been judged. The name `-` stands for any that a nameless template matches.
#[derive(Clone, PartialEq)]
pub struct Related {
    pub subject: ShownObject,
    pub compliance: Compliance,
    /// The rest of a sentence that starts with the subject.
    pub reason: String,
    /// Whether the server refuses the update that would mend it.
    pub is_refused: bool,
    /// Its real name, which may be secret.
    pub target: Identity,
}

/// An object's names, as they may be shown.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ShownObject {
    pub api_version: Text,
    pub kind: Text,
    pub namespace: Text,
    pub name: Text,
}

impl ShownObject {
    pub const ANY: &str = "-";

    pub fn of(object: &Node, shows_secrets: bool) -> Self {
        let identity = secret::shown_identity(object, shows_secrets);
        let api_version = if shows_secrets {
            object["apiVersion"].clone()
        } else {
            secret::hide(&object["apiVersion"])
        };
        Self {
            api_version: api_version.text().into(),
            kind: identity.kind,
            namespace: identity.namespace,
            name: identity.name,
        }
    }

    /// Whether it may stand for several objects.
    pub fn is_hidden(&self) -> bool {
        self.name == secret::PLACEHOLDER || self.namespace == secret::PLACEHOLDER
    }
}

impl fmt::Display for ShownObject {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = &self.kind;
        match (&*self.namespace, &*self.name) {
            ("", Self::ANY) => write!(formatter, "a matching {kind}"),
            (namespace, Self::ANY) => write!(formatter, "a matching {kind} in {namespace}"),
            ("", name) => write!(formatter, "{kind} {name}"),
            (namespace, name) => write!(formatter, "{kind} {namespace}/{name}"),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verb {
    Create,
    Update,
    Delete,
}

impl Verb {
    pub fn name(self) -> &'static str {
        match self {
            Self::Create => "create",
            Self::Update => "update",
            Self::Delete => "delete",
        }
    }
}

/// One request to the API server. In its objects secrets are marked, not hidden.
#[derive(Clone)]
pub struct Write {
    pub verb: Verb,
    pub subject: ShownObject,
    /// What is sent; `None` for a deletion.
    pub object: Option<Node>,
    /// What an update replaces.
    pub before: Option<Node>,
    /// Why it may not be sent as it is here.
    pub caveat: Option<&'static str>,
    /// Why the server will refuse it, if that is known.
    pub refusal: Option<String>,
    /// Whether it is sent only if the object turns out to differ.
    pub is_doubtful: bool,
    /// Whether the server may refuse the update, so that a `recreateOption` deletes the object.
    pub may_recreate: bool,
    /// Why the server would then refuse the new object.
    pub refusal_of_new: Option<String>,
    pub target: Identity,
}

impl Write {
    /// What an update changes; `None` if even the names of the fields are secret.
    pub fn changed_fields(&self, shows_secrets: bool) -> Option<Vec<FieldChange>> {
        let (Some(before), Some(request)) = (&self.before, &self.object) else {
            return Some(Vec::new());
        };
        if !shows_secrets && (request.is_secret() || request["metadata"].is_secret()) {
            return None;
        }
        let after = controller::stored(request, Some(before));
        let [before, after] = [before, &after].map(|object| {
            let object = object.without_bookkeeping();
            if shows_secrets {
                unmarked(&object).unwrap_or(object)
            } else {
                secret::mark_values(&object)
            }
        });
        Some(compare_fields(&before, &after))
    }
}

/// `None` if nothing is marked.
fn unmarked(node: &Node) -> Option<Node> {
    let changed = node.map_children(unmarked);
    if !node.is_secret() {
        return changed;
    }
    Some(changed.unwrap_or_else(|| node.clone()).into_public())
}
