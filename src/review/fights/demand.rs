//! What an enforced template asks of one object, or of those that it selects.

use super::unknown::{certain_part, has_known_target, is_literal, supposed};
use crate::api::kube;
use crate::api::kube::object::Identity;
use crate::api::kube::selector::Selector;
use crate::api::ocm::api::name_span;
use crate::api::ocm::configuration_policy::{ConfigurationPolicy, ObjectTemplate};
use crate::api::ocm::namespace_selector::NamespaceSelector;
use crate::api::ocm::policy::Template;
use crate::api::ocm::selector::hub_selector;
use crate::diagnostic::Span;
use crate::fleet::delivery::{self, Managed, ReceivedTemplate};
use crate::fleet::snapshot::ClusterView;
use crate::map;
use crate::template::{ObjectKind, Outcome};
use crate::yaml::{Node, Text};

/// The kind under which OperatorPolicies demand their subscriptions. No object has it.
pub(super) const SUBSCRIPTION: &str = "the subscription";

/// The position of a policy, and a count of its batches.
pub(super) type BatchNumber = (usize, usize);

#[derive(Clone)]
pub(super) struct Demand {
    /// This tells it from all others, if it is in a batch that clusters share.
    pub place_in_batch: (BatchNumber, usize),
    /// The position of its policy, and where it is written.
    pub origin: (usize, Span),
    /// The item of `object-templates`.
    pub entry: Node,
    /// Without a name if `selector` finds the objects.
    pub object: Node,
    /// Those of `object`, which are read for each cluster.
    pub kind: Text,
    pub name: Text,
    pub namespaces: Namespaces,
    pub selector: Option<Selector>,
    pub knowledge: Knowledge,
    /// Whether the cluster resolves templates in it, which may read what is written.
    pub is_templated: bool,
    pub has_opaque_values: bool,
}

/// How much of what an entry asks for is known.
#[derive(Clone, PartialEq)]
pub(super) enum Knowledge {
    Whole,
    /// The demand has the part that is certain. This is the entry with stand-ins for the rest.
    Part(Node),
    /// The demand has stand-ins, and may not be made at all.
    Guess,
}

impl Demand {
    fn new(origin: (usize, Span), entry: Node, object: Node, selector: Option<Selector>) -> Self {
        Self {
            place_in_batch: Default::default(),
            origin,
            entry,
            kind: object.object_kind().into(),
            name: object.name().into(),
            namespaces: Namespaces::Known(vec![object.namespace().into()]),
            object,
            selector,
            knowledge: Knowledge::Whole,
            is_templated: false,
            has_opaque_values: false,
        }
    }

    /// What stays the same when it is resolved again.
    pub fn key(&self) -> ((usize, Span), Identity) {
        (self.origin, self.object.identity())
    }

    /// The name of the Namespace that it forbids.
    pub fn forbidden_namespace(&self) -> Option<&str> {
        let forbids = self.object.is_a("", "Namespace")
            && ObjectTemplate(&self.entry).is_must_not_have()
            && self.knowledge != Knowledge::Guess;
        (forbids && !self.name.is_empty()).then_some(&self.name)
    }

    /// The namespace without which it cannot be met. One that is selected may simply go.
    pub fn needed_namespace(&self) -> Option<&str> {
        let (entry, namespace) = (ObjectTemplate(&self.entry), self.object.namespace());
        let is_stated = !namespace.is_empty() && entry.object().namespace() == namespace;
        let creates = self.selector.is_none() && !entry.is_must_not_have();
        (is_stated && creates && self.knowledge != Knowledge::Guess).then_some(namespace)
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.origin == other.origin
            && self.entry == other.entry
            && self.object == other.object
            && self.namespaces == other.namespaces
            && self.knowledge == other.knowledge
    }
}

#[derive(Clone, PartialEq)]
pub(super) enum Namespaces {
    /// Sorted. The empty one is that of a cluster-scoped object.
    Known(Vec<String>),
    /// A `namespaceSelector`, on a cluster whose namespaces are not known.
    Selected(Node),
}

/// One template of a policy on a cluster.
pub(super) struct DemandFinder<'a> {
    pub policy: usize,
    pub written: Template<'a>,
    pub received: &'a ReceivedTemplate,
    pub cluster: &'a dyn ClusterView,
}

impl DemandFinder<'_> {
    pub fn demands(&self) -> Vec<Demand> {
        let mut demands = Vec::new();
        match (&self.received.hub, &self.received.managed) {
            (Outcome::Done(policy), Outcome::Done(Managed::Objects(entries))) => {
                for (index, entry) in entries.iter().enumerate() {
                    let item = ObjectTemplate(&entry.template);
                    let is_open = item.object().name().is_empty() && entry.is_literal();
                    match &entry.objects {
                        Outcome::Failed(_) => {}
                        Outcome::Done(objects) if !is_open => {
                            demands.extend(
                                objects
                                    .iter()
                                    .filter_map(|it| self.on_resolved(index, item, it)),
                            );
                        }
                        _ => {
                            let certain = &entry.certain_objects;
                            if !is_open {
                                demands.extend(
                                    certain
                                        .iter()
                                        .filter_map(|it| self.on_resolved(index, item, it)),
                                );
                            }
                            let policy = ConfigurationPolicy(policy);
                            if entry.is_literal() {
                                let demand = self.on(index, item, item.object());
                                demands.extend(
                                    demand.and_then(|it| self.in_namespaces(it, item, policy)),
                                );
                            } else if certain.is_empty() {
                                demands.extend(self.by_text(index, item, policy, false));
                            }
                        }
                    }
                }
                let is_templated = delivery::mentions(policy, "{{");
                for demand in &mut demands {
                    demand.is_templated = is_templated;
                }
            }
            (_, Outcome::Done(Managed::Operator(fields))) => {
                demands.extend(self.on_subscription(&fields["subscription"]));
            }
            // What has no template in it is known all the same.
            (_, Outcome::Undetermined(_)) => {
                if let Some(policy) = self.written.as_configuration_policy() {
                    let known = self.received.known_parts.as_ref();
                    let policy = known.map_or(policy, ConfigurationPolicy);
                    for (index, item) in policy.object_templates().enumerate() {
                        demands.extend(self.by_text(index, item, policy, false));
                    }
                    if let Some(partial) = &self.received.partial {
                        for (index, item) in partial.entries.items().iter().enumerate() {
                            let item = ObjectTemplate(item);
                            demands.extend(self.by_text(index, item, policy, partial.has_guessed));
                        }
                    }
                }
                let subscription = self.written.subscription();
                demands.extend(subscription.and_then(|it| self.on_subscription(it)));
            }
            _ => {}
        }
        demands
    }

    fn origin(&self, index: usize) -> (usize, Span) {
        let mut span = Span::NONE;
        if let Some(policy) = self.written.as_configuration_policy() {
            span = match policy.object_template(index) {
                Some(entry) => name_span(entry.object()),
                None => policy.raw_templates().span,
            };
        } else if let Some(subscription) = self.written.subscription() {
            span = subscription["name"].span;
        }
        (self.policy, span.or(name_span(self.written.object())))
    }

    fn is_cluster_scoped(&self, object: &Node) -> bool {
        let kind = ObjectKind::new(object.api_version(), object.object_kind());
        matches!(self.cluster.is_namespaced(kind), Ok(false))
    }

    /// An opaque value is left out of the demand, like any other that is unknown.
    fn on_resolved(&self, index: usize, item: ObjectTemplate, object: &Node) -> Option<Demand> {
        let whole = self.on(index, item, object)?;
        if !object.any(&crate::api::secret::is_opaque) {
            return Some(whole);
        }
        let item = item.0.with("objectDefinition", object);
        let part = self.in_part(index, ObjectTemplate(&item), false)?;
        Some(Demand {
            has_opaque_values: true,
            ..part
        })
    }

    /// `None` if the controller writes nothing for it.
    fn on(&self, index: usize, item: ObjectTemplate, object: &Node) -> Option<Demand> {
        let object = if self.is_cluster_scoped(object) {
            object.without_namespace()
        } else {
            object.clone()
        };
        let mut selector = None;
        if item.object().name().is_empty() {
            selector = Some(hub_selector(item.object_selector()?).ok()?);
        } else if object.name().is_empty() {
            return None;
        }
        Some(Demand::new(
            self.origin(index),
            item.0.clone(),
            object,
            selector,
        ))
    }

    /// The demand of an entry as far as its text tells, on whatever its selectors may find.
    fn by_text(
        &self,
        index: usize,
        item: ObjectTemplate,
        policy: ConfigurationPolicy,
        is_guess: bool,
    ) -> Option<Demand> {
        let demand = if is_literal(item.0) && !is_guess {
            self.on(index, item, item.object())?
        } else {
            self.in_part(index, item, is_guess)?
        };
        self.in_namespaces(demand, item, policy)
    }

    /// A demand in the namespaces that the policy selects, unless its entry needs none.
    fn in_namespaces(
        &self,
        mut demand: Demand,
        item: ObjectTemplate,
        policy: ConfigurationPolicy,
    ) -> Option<Demand> {
        let object = item.object();
        if !object.namespace().is_empty() || self.is_cluster_scoped(object) {
            return Some(demand);
        }
        match policy.namespace_selector() {
            Some(selector) => demand.namespaces = self.namespaces(selector)?,
            None if kube::scope::is_namespaced(object.group(), object.object_kind()) => {
                return None;
            }
            None => {}
        }
        Some(demand)
    }

    fn in_part(&self, index: usize, item: ObjectTemplate, is_guess: bool) -> Option<Demand> {
        if !has_known_target(item) {
            return None;
        }
        let whole = supposed(item.0, self.policy);
        let (entry, knowledge) = match certain_part(item) {
            Some(part) if !is_guess => (part, Knowledge::Part(whole)),
            _ => (whole, Knowledge::Guess),
        };
        let entry = ObjectTemplate(&entry);
        let demand = self.on(index, entry, entry.object())?;
        Some(Demand {
            knowledge,
            ..demand
        })
    }

    fn namespaces(&self, selector: NamespaceSelector) -> Option<Namespaces> {
        if !is_literal(selector.0) {
            return None;
        }
        match delivery::namespaces(self.cluster, selector) {
            Outcome::Done(names) => Some(Namespaces::Known(names)),
            Outcome::Undetermined(_) => Some(Namespaces::Selected(selector.0.clone())),
            Outcome::Failed(_) => None,
        }
    }

    fn on_subscription(&self, subscription: &Node) -> Option<Demand> {
        let names = subscription.filtered(|entry| matches!(&*entry.key, "name" | "namespace"));
        if names["name"].is_empty() || !is_literal(&names) {
            return None;
        }
        let object = map! { "kind" => SUBSCRIPTION, "metadata" => names };
        Some(Demand::new(self.origin(0), Node::null(), object, None))
    }
}
