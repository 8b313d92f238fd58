//! A policy as one cluster holds it, on one side of the change.

use rustc_hash::{FxHashMap, FxHashSet};

use super::object_name::ObjectName;
use super::situation::Delivery;
use crate::api::ocm::action::Action;
use crate::api::ocm::configuration_policy::{ConfigurationPolicy, ObjectTemplate};
use crate::api::ocm::policy::{Policy, Template};
use crate::fleet::delivery::{Managed, Received, ReceivedTemplate};
use crate::template::{HOLE, Outcome};
use crate::yaml::Node;

pub(super) struct Replica<'a> {
    pub policy: Policy<'a>,
    pub delivery: Delivery,
    action: Option<Action>,
    pub templates: Vec<ReplicaTemplate<'a>>,
    positions: FxHashMap<&'a str, usize>,
}

/// One template of a copy.
pub(super) struct ReplicaTemplate<'a> {
    pub position: usize,
    pub written: Template<'a>,
    pub received: &'a ReceivedTemplate,
    /// The hub's result, or else the `objectDefinition` as it is written.
    pub object: &'a Node,
    /// `None` if its action is a template whose result is not known.
    pub is_enforced: Option<bool>,
}

/// Whether text has a part that is still to be resolved, or that could not be.
pub(super) fn is_unresolved(text: &str) -> bool {
    text.contains("{{") || text.contains(HOLE) || crate::api::secret::has_stand_in(text)
}

impl<'a> Replica<'a> {
    /// `None` if the cluster does not get it.
    pub fn new(policy: Policy<'a>, delivery: Delivery, received: &'a Received) -> Option<Self> {
        let action = match delivery {
            Delivery::Absent => return None,
            Delivery::AsWritten => policy.action(),
            Delivery::EnforcedByBinding => Some(Action::Enforce),
        };
        let (mut templates, mut positions) = (Vec::new(), FxHashMap::default());
        for (position, (written, received)) in policy.templates().zip(received.iter()).enumerate() {
            let object = match &received.hub {
                Outcome::Done(object) => object,
                _ => written.object(),
            };
            let item = written.with_object(received.known_parts.as_ref().unwrap_or(object));
            let is_open = action != Some(Action::Inform)
                && is_unresolved(Template(&item).stated_action().text());
            positions.insert(object.name(), position);
            templates.push(ReplicaTemplate {
                position,
                written,
                received,
                object,
                is_enforced: (!is_open).then(|| Template(&item).is_enforced_under(action)),
            });
        }
        Some(Self {
            policy,
            delivery,
            action,
            templates,
            positions,
        })
    }

    /// The add-on tells templates apart by their names alone.
    pub fn named(&self, name: &str) -> Option<&ReplicaTemplate<'a>> {
        Some(&self.templates[*self.positions.get(name)?])
    }

    /// A name that two templates have, in which case the add-on applies none of the policy.
    pub fn repeated_name(&self) -> Option<&'a str> {
        if self.positions.len() == self.templates.len() {
            return None;
        }
        let mut seen = FxHashSet::default();
        let mut names = self.templates.iter().map(|template| template.object.name());
        names.find(|name| !seen.insert(*name))
    }

    pub fn may_be_enforced(&self) -> bool {
        if self.templates.is_empty() {
            return self.policy.is_enforced_under(self.action);
        }
        self.templates.iter().any(ReplicaTemplate::may_be_enforced)
    }
}

impl<'a> ReplicaTemplate<'a> {
    pub fn title(&self) -> String {
        format!("{} {}", self.object.object_kind(), self.object.name())
    }

    pub fn may_be_enforced(&self) -> bool {
        self.is_enforced != Some(false)
    }

    pub fn fails_on_hub(&self) -> bool {
        matches!(self.received.hub, Outcome::Failed(_))
    }

    pub fn configuration(&self) -> Option<ConfigurationPolicy<'a>> {
        let is_one = self.written.as_configuration_policy().is_some();
        is_one.then_some(ConfigurationPolicy(self.object))
    }

    /// Its entries as far as they are known, which for a raw template may be only some.
    pub fn entries(&self) -> Vec<ObjectTemplate<'a>> {
        let partial = self.received.partial.as_ref();
        match (&self.received.managed, partial, self.configuration()) {
            (Outcome::Done(Managed::Objects(entries)), ..) => {
                Vec::from_iter(entries.iter().map(|it| ObjectTemplate(&it.template)))
            }
            (Outcome::Undetermined(_), Some(partial), _) => {
                Vec::from_iter(partial.entries.items().iter().map(ObjectTemplate))
            }
            (Outcome::Undetermined(_), _, Some(policy)) => policy.object_templates().collect(),
            _ => Vec::new(),
        }
    }

    pub fn entries_by_object(&self) -> FxHashMap<ObjectName, Vec<ObjectTemplate<'a>>> {
        let mut by_object: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for entry in self.entries() {
            let name = ObjectName::of(entry.object());
            by_object.entry(name).or_default().push(entry);
        }
        by_object
    }
}
