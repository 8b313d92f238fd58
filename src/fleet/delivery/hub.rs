//! The hub's part: each `objectDefinition` of a Policy, for one cluster.

use std::cell::Cell;
use std::collections::BTreeSet;

use jiff::Timestamp;

use super::received::{Remark, refused};
use crate::api::ocm::api::{DISABLE_TEMPLATES, POLICY_GROUP};
use crate::api::ocm::policy::Policy;
use crate::api::ocm::release::Release;
use crate::fleet::snapshot::Cluster;
use crate::template::{
    self, Concern, Dialect, Lookup, Miss, ObjectKind, Outcome, Read, Resolution, Restriction,
    Setting, Template, Type, Value,
};
use crate::yaml::{Node, Text};

const NO_CLUSTER: &str = "it depends on the cluster";

/// What a resolution depends on, beside the policy and the cluster.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub hub: &'a (dyn Lookup + Sync),
    pub now: Option<Timestamp>,
    pub release: Option<Release>,
    /// Whether messages may quote secret values. In results they are only marked.
    pub shows_secrets: bool,
}

impl<'a> Surroundings<'a> {
    pub(super) fn setting<'s>(&self, lookup: &'s dyn Lookup, context: Value) -> Setting<'s>
    where
        'a: 's,
    {
        Setting {
            now: self.now,
            release: self.release,
            secret_makers: self.hub.secret_makers(),
            shows_secrets: self.shows_secrets,
            ..Setting::new(lookup, context)
        }
    }
}

/// What a resolution has read of its cluster. Clusters that agree on that get the same result.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Inputs {
    /// Its name, or all of its labels, which no two clusters share.
    pub is_own: bool,
    pub labels: Vec<String>,
    pub claims: BTreeSet<String>,
}

/// An `objectDefinition` with hub templates.
pub(super) struct Definition {
    template: Template,
    pub encrypts: bool,
    sees_labels: bool,
}

pub(super) struct HubSide<'a> {
    policy: Policy<'a>,
    surroundings: Surroundings<'a>,
    /// One for each item of `policy-templates`.
    pub definitions: Vec<Option<Definition>>,
    pub knows_labels: bool,
}

/// Whether any key or value holds this text.
pub fn mentions(node: &Node, text: &str) -> bool {
    node.any(&|inner| {
        inner.text().contains(text) || inner.entries().iter().any(|entry| entry.key.contains(text))
    })
}

pub fn disables_templates(object: &Node) -> bool {
    template::is_true(object.annotations()[DISABLE_TEMPLATES].text())
}

impl<'a> HubSide<'a> {
    pub fn new(policy: Policy<'a>, surroundings: Surroundings<'a>) -> Self {
        let (mut definitions, mut encrypts, mut sees_labels) = (Vec::new(), false, false);
        for object in policy.templates().map(|template| template.object()) {
            if disables_templates(policy.0) || !mentions(object, Dialect::Hub.opening()) {
                definitions.push(None);
                continue;
            }
            let text = Template::text_of(object);
            encrypts |= template::switches_encryption_on(object);
            sees_labels |= text.contains("ManagedClusterLabels");

            let template = Template::new(text, Dialect::Hub);
            definitions.push(Some(Definition {
                template,
                encrypts,
                sees_labels,
            }));
        }
        Self {
            policy,
            surroundings,
            definitions,
            knows_labels: true,
        }
    }

    /// Resolves a definition for one cluster, or for any, and adds what it read to `inputs`.
    pub fn resolve(
        &self,
        definition: &Definition,
        cluster: Option<&Cluster>,
        follows_else: bool,
        inputs: &mut Inputs,
    ) -> Resolution<Node> {
        let restriction = Restriction {
            namespace: self.policy.namespace(),
            cluster: cluster.map(|cluster| cluster.name.as_str()),
            has_read_cluster: Cell::new(false),
        };
        let (name, labels) = match cluster {
            Some(cluster) if !self.knows_labels => (
                cluster.name.as_str().into(),
                Value::unknown(
                    "only `--inventory` gives a cluster's labels",
                    Type::StringMap,
                ),
            ),
            Some(cluster) if definition.sees_labels => (
                cluster.name.as_str().into(),
                template::string_map(cluster.object.labels()),
            ),
            Some(cluster) => (
                cluster.name.as_str().into(),
                Value::nil_map(Type::StringMap),
            ),
            None => (
                Value::unknown(NO_CLUSTER, Type::String),
                Value::unknown(NO_CLUSTER, Type::StringMap),
            ),
        };
        let labels = labels.watched();
        let policy_labels = self.policy_labels(&name).watched();
        let fields = [
            ("ManagedClusterName", name),
            ("ManagedClusterLabels", labels.clone()),
            ("PolicyMetadata", self.metadata(policy_labels.clone())),
        ];
        let setting = Setting {
            restriction: self
                .policy
                .service_account()
                .is_empty()
                .then_some(&restriction),
            encrypts: definition.encrypts,
            follows_else,
            ..self.surroundings.setting(
                self.surroundings.hub,
                Value::map(Type::Context, fields).watched(),
            )
        };
        let resolution = definition.template.resolve(&setting);

        let has_read = |map: &Value, ending: &str| {
            map.keys_read()
                .is_none_or(|keys| keys.iter().any(|key| key.contains(ending)))
        };
        inputs.is_own |= restriction.has_read_cluster.get()
            || has_read(&setting.context, "ManagedClusterName")
            || has_read(&policy_labels, "/cluster-name");
        match labels.keys_read() {
            Some(keys) => inputs.labels.extend(keys),
            None => inputs.is_own = true,
        }
        resolution
    }

    pub fn reads(&self) -> Vec<Read> {
        let definitions = self.definitions.iter().flatten();
        let mut reads = Vec::from_iter(definitions.flat_map(|it| it.template.reads()));
        if let Some(account) = self.policy.service_account().non_empty() {
            reads.push(Read {
                api_version: Some("v1".into()),
                kind: Some("ServiceAccount".into()),
                namespace: Some(self.policy.namespace().into()),
                name: Some(account.text().into()),
            });
        }
        // Without an account, the hub looks only in the policy's namespace.
        if self.policy.service_account().is_empty() {
            for read in &mut reads {
                read.namespace = Some(self.policy.namespace().into());
            }
        }
        reads
    }

    /// Why no definition with hub templates can be resolved, if that is so or may be.
    pub fn check_account(&self, remarks: &mut Vec<Remark>) -> Option<Outcome<Node>> {
        let (account, namespace) = (self.policy.service_account(), self.policy.namespace());
        if account.is_empty() || namespace.is_empty() {
            return None;
        }
        match self.surroundings.hub.get(
            ObjectKind::new("v1", "ServiceAccount"),
            namespace,
            account.text(),
        ) {
            Ok(Some(_)) | Err(Miss::NotServed) => None,
            Ok(None) => {
                let message = format!(
                    "there is no ServiceAccount `{namespace}/{}`",
                    account.text()
                );
                let note = Concern::Failure.note(&message, "create it in the policy's namespace");
                remarks.push(Remark {
                    note,
                    span: account.span,
                });
                Some(refused(message))
            }
            Err(Miss::Undetermined(why)) => Some(Outcome::Undetermined(why)),
        }
    }

    fn metadata(&self, labels: Value) -> Value {
        let namespace = match self.policy.namespace() {
            "" => Value::unknown("the policy has no namespace", Type::String),
            namespace => namespace.into(),
        };
        let annotations = template::string_map(self.policy.0.annotations());
        let name = self.policy.name().into();
        Value::map(
            Type::Map,
            [
                ("name", name),
                ("namespace", namespace),
                ("labels", labels),
                ("annotations", annotations),
            ],
        )
    }

    /// The hub shows the labels of the cluster's copy, unless the policy has none.
    fn policy_labels(&self, cluster_name: &Value) -> Value {
        let own = self.policy.0.labels().entries();
        if own.is_empty() {
            return Value::nil_map(Type::StringMap);
        }
        let prefixed = |name: &str| Text::from(format!("{POLICY_GROUP}/{name}"));
        let mut labels = Vec::new();
        for label in own {
            if self.policy.copies_metadata() || label.key.starts_with(POLICY_GROUP) {
                labels.push((label.key.clone(), label.value.text().into()));
            }
        }
        let root = format!("{}.{}", self.policy.namespace(), self.policy.name());
        labels.push((prefixed("root-policy"), root.into()));
        labels.push((prefixed("cluster-name"), cluster_name.clone()));
        labels.push((prefixed("cluster-namespace"), cluster_name.clone()));
        Value::map(
            Type::StringMap,
            labels
                .iter()
                .map(|(key, value)| (key.as_str(), value.clone())),
        )
    }
}
