//! What `resolve` prints.

use std::sync::Arc;

use serde_json::json;

use super::text::{headed_by_build, printable};
use crate::api::ocm::api::{POLICY_GROUP, RAW_TEMPLATES};
use crate::api::ocm::configuration_policy::ObjectTemplate;
use crate::api::ocm::policy::Policy;
use crate::api::secret;
use crate::diagnostic::Finding;
use crate::fleet::delivery::{Entry, Managed, Received, ReceivedTemplate};
use crate::fleet::placement::Placing;
use crate::map;
use crate::template::Outcome;
use crate::yaml::{self, Node};

const HUB_ERROR: &str = "policy.open-cluster-management.io/hub-templates-error";

/// One policy on the cluster.
pub struct Delivered<'a> {
    /// Empty if there is only one.
    pub build: &'a str,
    pub policy: Policy<'a>,
    pub received: Arc<Received>,
    pub placing: Placing,
}

impl Delivered<'_> {
    /// Each `objectDefinition` as it was written, with its result.
    fn templates(&self) -> impl Iterator<Item = (&Node, &ReceivedTemplate)> {
        self.policy
            .templates()
            .map(|template| template.object())
            .zip(self.received.iter())
    }
}

pub struct Printer<'a> {
    pub cluster: &'a str,
    pub has_export: bool,
    pub shows_secrets: bool,
}

impl Printer<'_> {
    fn shown(&self, node: &Node) -> Node {
        if self.shows_secrets {
            node.clone()
        } else {
            secret::mark_and_hide(node)
        }
    }

    /// A line for each thing that the output leaves unresolved or leaves out.
    pub fn doubts(&self, delivered: &[Delivered], wants_objects: bool) -> Vec<String> {
        let mut lines = Vec::new();
        for each in delivered {
            let mut add = |why: &str| {
                lines.push(
                    printable(&format!("undetermined: {}: {why}", each.policy.full_name())).into(),
                );
            };
            if !each.placing.is_known() {
                add("whether and how the cluster gets it; `preview` says why");
            }
            for (written, template) in each.templates() {
                if template.has_opaque_values() {
                    let (kind, name) = (written.object_kind(), written.name());
                    add(&format!(
                        "{kind} {name}: some values are of Secrets that are not exported"
                    ));
                }
                if wants_objects && let Outcome::Done(Managed::Objects(entries)) = &template.managed
                {
                    for entry in entries {
                        if let Some(why) = entry.objects.doubt() {
                            let object = self.shown(ObjectTemplate(&entry.template).object());
                            add(&format!("{} is left out: {why}", object.identity()));
                        }
                    }
                    continue;
                }
                let own = template
                    .managed_doubt()
                    .filter(|_| self.has_export || wants_objects);
                if let Some(why) = template.hub.doubt().or(own) {
                    add(&format!(
                        "{} {}: {why}",
                        written.object_kind(),
                        written.name()
                    ));
                }
            }
        }
        lines
    }

    pub fn policies(&self, delivered: &[Delivered]) -> String {
        let mut out = String::new();
        for each in delivered {
            let items = each.policy.templates().zip(each.received.iter());
            let items = items
                .map(|(item, result)| item.with_object(&self.definition(item.object(), result)));
            let mut policy = each.policy.with_templates(items);
            if each.placing.is_enforced_by_binding == Ok(true) {
                policy = Policy(&policy).enforced();
            }
            let mut text = String::new();
            yaml::emit_document(&self.shown(&policy), &mut text);
            out += &headed_by_build(text, each.build);
        }
        out
    }

    /// What is not resolved stays as it was.
    fn definition(&self, written: &Node, result: &ReceivedTemplate) -> Node {
        let object = match &result.hub {
            Outcome::Done(object) => self.shown(object),
            Outcome::Failed(failure) => {
                return written.with_annotation(HUB_ERROR, failure.message.as_str());
            }
            Outcome::Undetermined(_) => return written.clone(),
        };
        let mut spec = object["spec"].clone();
        match &result.managed {
            Outcome::Done(Managed::Objects(entries)) if self.has_export => {
                let items = Node::list(entries.iter().flat_map(|entry| self.items(entry)));
                spec = spec.without(RAW_TEMPLATES).with("object-templates", items);
            }
            Outcome::Done(Managed::Operator(fields)) if self.has_export => {
                for field in fields.entries() {
                    spec = spec.with(&field.key, &field.value);
                }
            }
            _ => return object,
        }
        object.with("spec", spec)
    }

    /// An item of `object-templates` for each object of an entry.
    fn items(&self, entry: &Entry) -> Vec<Node> {
        let Outcome::Done(objects) = &entry.objects else {
            return vec![entry.template.clone()];
        };
        let item = self.shown(&entry.template).without("objectSelector");
        objects
            .iter()
            .map(|object| item.with("objectDefinition", object))
            .collect()
    }

    pub fn objects(&self, delivered: &[Delivered]) -> String {
        let mut objects = Vec::new();
        for template in delivered.iter().flat_map(|each| each.received.iter()) {
            match (&template.hub, &template.managed) {
                (_, Outcome::Done(Managed::Objects(entries))) => {
                    for entry in entries {
                        if let Outcome::Done(found) = &entry.objects
                            && !ObjectTemplate(&entry.template).is_must_not_have()
                        {
                            objects.extend(found);
                        }
                    }
                }
                // The add-on applies these itself, as it does Gatekeeper's.
                (Outcome::Done(object), _) if object.group() != POLICY_GROUP => {
                    objects.push(object)
                }
                _ => {}
            }
        }
        let mut out = String::new();
        for object in objects {
            yaml::emit_document(&self.shown(object), &mut out);
        }
        out
    }

    pub fn json(&self, delivered: &[Delivered], findings: &[Finding]) -> serde_json::Value {
        let policies = delivered.iter().map(|each| {
            let templates = each
                .templates()
                .map(|(written, result)| self.template_json(written, result));
            map! {
                "build" => (!each.build.is_empty()).then_some(each.build),
                "namespace" => each.policy.namespace(),
                "name" => each.policy.name(),
                "cluster" => self.cluster,
                "placement" => (!each.placing.is_known()).then_some("undetermined"),
                "templates" => Node::list(templates),
            }
        });
        json!({"diagnostics": findings, "policies": Node::list(policies)})
    }

    fn template_json(&self, written: &Node, result: &ReceivedTemplate) -> Node {
        let hub = outcome_json(
            &result.hub,
            |object| map! { "object" => self.shown(object) },
        );
        let named = hub["object"].non_null().unwrap_or(written).clone();
        let mut managed = outcome_json(&result.managed, |managed| match managed {
            Managed::Objects(entries) => {
                let entries = entries.iter().map(|entry| self.entry_json(entry));
                map! { "object-templates" => Node::list(entries) }
            }
            Managed::Operator(fields) => self.shown(fields),
            Managed::Unchanged => hub.clone(),
        });
        if let Some(why) = result.managed_doubt() {
            managed = managed.with("undetermined", why);
        }
        map! {
            "kind" => named.object_kind(),
            "name" => named.name(),
            "notExported" => result.has_opaque_values().then_some(true),
            "hub" => hub,
            "managed" => self.has_export.then_some(managed),
        }
    }

    fn entry_json(&self, entry: &Entry) -> Node {
        let objects = |objects: &Vec<Node>| map! { "objects" => self.shown(&Node::list(objects)) };
        outcome_json(&entry.objects, objects).with(
            "complianceType",
            self.shown(&entry.template["complianceType"]),
        )
    }
}

fn outcome_json<T>(outcome: &Outcome<T>, done: impl FnOnce(&T) -> Node) -> Node {
    match outcome {
        Outcome::Done(result) => done(result),
        Outcome::Failed(failure) => {
            map! { "stage" => failure.stage.name(), "error" => failure.message.as_str() }
        }
        Outcome::Undetermined(why) => map! { "undetermined" => why.as_str() },
    }
}
