//! A policy as one cluster holds it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::received::{Managed, Received, ReceivedTemplate, is_unresolved};
use crate::api::admission::templates;
use crate::api::ocm::action::Action;
use crate::api::ocm::configuration_policy::{ConfigurationPolicy, ObjectTemplate};
use crate::api::ocm::policy::{Policy, Template};
use crate::api::secret;
use crate::fleet::known::{Known, Undetermined};
use crate::fleet::placement::Placing;
use crate::template::Outcome;
use crate::yaml::Node;

pub struct Replica<'a> {
    pub policy: Policy<'a>,
    pub placing: Placing,
    pub templates: Vec<ReplicaTemplate<'a>>,
    positions: FxHashMap<&'a str, usize>,
}

pub struct ReplicaTemplate<'a> {
    pub position: usize,
    pub written: Template<'a>,
    pub received: &'a ReceivedTemplate,
    /// The hub's result, or else the `objectDefinition` as it is written.
    pub object: &'a Node,
    /// The same, with as much of an undetermined result as is known.
    pub known_parts: &'a Node,
    pub is_enforced: Known<bool>,
}

/// Whether a cluster enforces a template whose own action is as far resolved as it can be.
///
/// This follows `overrideRemediationAction` of governance-policy-framework-addon.
pub fn is_enforced(template: Template, policy: Policy, placing: Placing) -> Known<bool> {
    let under = |action: Option<Action>| {
        // Under `enforce`, the action could still be `informOnly`.
        if action != Some(Action::Inform) && is_unresolved(template.stated_action()) {
            return Err(Undetermined::TemplatedAction);
        }
        Ok(template.is_enforced_under(action))
    };
    let (own, overridden) = (under(policy.action()), under(Some(Action::Enforce)));
    match placing.is_enforced_by_binding {
        Ok(true) => overridden,
        Err(why) if own != overridden => Err(why),
        _ => own,
    }
}

impl<'a> Replica<'a> {
    pub fn new(policy: Policy<'a>, placing: Placing, received: &'a Received) -> Self {
        let (mut templates, mut positions) = (Vec::new(), FxHashMap::default());
        for (position, received) in received.iter().enumerate() {
            let template = ReplicaTemplate::new(policy, position, placing, received);
            positions.insert(template.object.name(), position);
            templates.push(template);
        }
        Self {
            policy,
            placing,
            templates,
            positions,
        }
    }

    /// Why the add-on keeps one of its templates from the cluster, if it does.
    pub fn refusal(&self, template: &ReplicaTemplate) -> Option<String> {
        if self.repeated_name().is_some() {
            return Some("two templates of the policy have one name, so none is applied".into());
        }
        template.refusal(self.policy)
    }

    /// The add-on tells templates apart by their names alone.
    pub fn named(&self, name: &str) -> Option<&ReplicaTemplate<'a>> {
        Some(&self.templates[*self.positions.get(name)?])
    }

    /// The second of two templates with one name, in which case the add-on applies none.
    pub fn repeated_name(&self) -> Option<&ReplicaTemplate<'a>> {
        if self.positions.len() == self.templates.len() {
            return None;
        }
        let mut seen = FxHashSet::default();
        let mut templates = self.templates.iter();
        templates.find(|it| it.name().is_ok_and(|name| !seen.insert(name)))
    }

    pub fn may_be_enforced(&self) -> bool {
        if self.templates.is_empty() {
            return self.policy.action() == Some(Action::Enforce)
                || self.placing.is_enforced_by_binding != Ok(false);
        }
        self.templates.iter().any(ReplicaTemplate::may_be_enforced)
    }
}

impl<'a> ReplicaTemplate<'a> {
    pub fn new(
        policy: Policy<'a>,
        position: usize,
        placing: Placing,
        received: &'a ReceivedTemplate,
    ) -> Self {
        let written = policy.template(position);
        let object = match &received.hub {
            Outcome::Done(object) => object,
            _ => written.object(),
        };
        let known_parts = received.known_parts.as_ref().unwrap_or(object);
        Self {
            position,
            written,
            received,
            object,
            known_parts,
            is_enforced: is_enforced(Template(&written.with_object(known_parts)), policy, placing),
        }
    }

    /// Why the cluster refuses it, whatever the other templates of its policy are.
    pub fn refusal(&self, policy: Policy) -> Option<String> {
        let Outcome::Done(object) = &self.received.hub else {
            return None;
        };
        let item = self.written.with_object(object);
        Some(templates::refusal(Template(&item), policy)?.message)
    }

    pub fn name(&self) -> Known<&'a str> {
        let name = &self.known_parts["metadata"]["name"];
        if is_unresolved(name) {
            return Err(Undetermined::TemplatedName);
        }
        Ok(name.text())
    }

    /// Its kind and name for a report, in which no secret may show.
    pub fn title(&self) -> String {
        let shown = secret::shown_identity(self.object, false);
        format!("{} {}", shown.kind, shown.name)
    }

    pub fn may_be_enforced(&self) -> bool {
        self.is_enforced != Ok(false)
    }

    /// Whether the cluster's result is not known, and it has actions that another version lacks.
    pub fn has_open_actions_beyond(&self, other: &ReplicaTemplate) -> bool {
        self.received.managed_doubt().is_some()
            && !actions(self.object).is_subset(&actions(other.object))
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
}

/// The text between each pair of double braces.
fn actions(object: &Node) -> FxHashSet<&str> {
    let mut actions = FxHashSet::default();
    object.walk(&mut |node| {
        let starts = node.text().split("{{").skip(1);
        actions.extend(starts.filter_map(|rest| rest.split("}}").next()));
    });
    actions
}
