//! The results of resolving a Policy.

use crate::api::kube::names::is_templated;
use crate::api::secret::{STAND_IN_PREFIX, is_opaque};
use crate::diagnostic::Span;
use crate::template::{ENCRYPTED, Failure, HOLE, Note, Outcome, Stage};
use crate::yaml::Node;

/// A policy's templates as one cluster receives them. It reads as a slice of those.
pub struct Received {
    /// One for each item of `policy-templates`.
    pub(super) templates: Vec<ReceivedTemplate>,
    /// The number under which its resolver gives it to several clusters, if that does. What is
    /// worked out from it can be kept under this number.
    pub shared_as: Option<u32>,
}

impl Received {
    pub(super) fn new(templates: Vec<ReceivedTemplate>) -> Self {
        Self {
            templates,
            shared_as: None,
        }
    }

    /// Roughly how many bytes its templates have made.
    pub fn size(&self) -> usize {
        self.iter().map(|template| template.size).sum()
    }
}

impl std::ops::Deref for Received {
    type Target = [ReceivedTemplate];

    fn deref(&self) -> &[ReceivedTemplate] {
        &self.templates
    }
}

pub struct ReceivedTemplate {
    /// The `objectDefinition` that the hub sends.
    pub hub: Outcome<Node>,
    /// What the cluster makes of that.
    pub managed: Outcome<Managed>,
    /// The hub's result where it is known; elsewhere it has `template::HOLE`.
    pub known_parts: Option<Node>,
    /// What can be told of `object-templates-raw`, even if it is undetermined.
    pub partial: Option<PartialResult>,
    pub(super) remarks: Vec<Remark>,
    /// Roughly how many bytes its templates have made.
    pub(super) size: usize,
    /// Whether the hub has encrypted values in it.
    pub(super) decrypts: bool,
}

pub struct PartialResult {
    /// The entries, with `template::HOLE` for what is unknown.
    pub entries: Node,
    /// Whether it follows one of several ways through the template.
    pub has_guessed: bool,
}

pub enum Managed {
    /// A ConfigurationPolicy's `object-templates`.
    Objects(Vec<Entry>),
    /// An OperatorPolicy's `versions`, `subscription` and `operatorGroup`.
    Operator(Node),
    /// A kind in which a cluster resolves nothing.
    Unchanged,
}

#[derive(Clone)]
pub struct Entry {
    /// The item of `object-templates`, before its `objectDefinition` is resolved.
    pub template: Node,
    /// After selectors and `skipObject`, by namespace and name.
    pub objects: Outcome<Vec<Node>>,
    /// If `objects` is undetermined as a selector may find more, those that it finds for certain.
    pub certain_objects: Vec<Node>,
    /// Whether the cluster's export says that its kind has no namespaces.
    pub is_cluster_scoped: bool,
    /// Whether the cluster resolves templates in it, and whether it decrypts values.
    pub(super) resolves: bool,
    pub(super) decrypts: bool,
}

#[derive(Clone)]
pub(super) struct Remark {
    pub note: Note,
    /// Where it belongs, if that is not in a template.
    pub span: Span,
}

impl From<Note> for Remark {
    fn from(note: Note) -> Self {
        Self {
            note,
            span: Span::NONE,
        }
    }
}

impl ReceivedTemplate {
    pub(super) fn untried() -> Self {
        let why = "it was not tried after it went past a limit on another cluster";
        Self {
            hub: Outcome::Undetermined(why.into()),
            managed: Outcome::Undetermined(why.into()),
            known_parts: None,
            partial: None,
            remarks: Vec::new(),
            size: 0,
            decrypts: false,
        }
    }

    /// What fails on the hub, or else on the cluster.
    pub fn failures(&self) -> Vec<&Failure> {
        match (&self.hub, &self.managed) {
            (Outcome::Failed(failure), _) | (_, Outcome::Failed(failure)) => vec![failure],
            (_, Outcome::Done(Managed::Objects(entries))) => {
                let failures = entries.iter().filter_map(|entry| match &entry.objects {
                    Outcome::Failed(failure) => Some(failure),
                    _ => None,
                });
                failures.collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether a result has stand-ins for values of Secrets that are not at hand.
    pub fn has_opaque_values(&self) -> bool {
        let is_in = |node: &Node| node.any(&is_opaque);
        let is_in_entry =
            |it: &Entry| matches!(&it.objects, Outcome::Done(all) if all.iter().any(is_in));
        matches!(&self.hub, Outcome::Done(object) if is_in(object))
            || matches!(&self.managed, Outcome::Done(Managed::Objects(all)) if all.iter().any(is_in_entry))
    }

    /// Why the cluster's result is not known in full, if it is not.
    pub fn managed_doubt(&self) -> Option<&str> {
        match &self.managed {
            Outcome::Done(Managed::Objects(entries)) => {
                entries.iter().find_map(|entry| entry.objects.doubt())
            }
            other => other.doubt(),
        }
    }
}

/// Whether a scalar only stands for a value: a template, or an unknown, encrypted or opaque one.
pub fn is_unresolved(scalar: &Node) -> bool {
    is_unresolved_text(scalar.text())
}

pub fn is_unresolved_text(text: &str) -> bool {
    is_templated(text) || has_stand_in(text)
}

fn has_stand_in(text: &str) -> bool {
    let signs = [HOLE, ENCRYPTED, STAND_IN_PREFIX];
    signs.iter().any(|sign| text.contains(sign))
}

impl Entry {
    /// Whether its text is what the controller compares. Braces are plain text where that resolves
    /// nothing: with templates disabled, and in the result of `object-templates-raw`.
    pub fn is_literal(&self) -> bool {
        let is_open = if self.resolves {
            is_unresolved_text
        } else {
            has_stand_in
        };
        let has_open_key = |node: &Node| node.entries().iter().any(|entry| is_open(&entry.key));
        !self
            .template
            .any(&|node| is_open(node.text()) || has_open_key(node))
    }
}

/// A failure of something other than a template's text.
pub(super) fn refused<T>(message: impl Into<String>) -> Outcome<T> {
    Outcome::Failed(Failure {
        stage: Stage::Object,
        message: message.into(),
    })
}
