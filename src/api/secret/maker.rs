//! Objects from which a controller makes a Secret.

use rustc_hash::FxHashSet;

use crate::api::ocm::policy::Template;
use crate::yaml::{Node, Text};

pub struct Maker {
    pub object: Node,
    /// Whether a policy enforces it on clusters. Otherwise it is applied to the hub.
    pub is_wrapped: bool,
    /// The clusters on which its policy is not enforced, of those that have an export.
    pub absent_from: FxHashSet<Text>,
}

impl Maker {
    pub fn of(object: &Node) -> Option<Self> {
        made_by(object)?;
        Some(Self {
            object: object.clone(),
            is_wrapped: false,
            absent_from: FxHashSet::default(),
        })
    }

    /// Those in the entries of one template.
    pub fn all_in(template: Template) -> Vec<Self> {
        let mut makers = Vec::new();
        for entry in template
            .as_configuration_policy()
            .iter()
            .flat_map(|it| it.object_templates())
        {
            if let Some(maker) = Self::of(entry.object()).filter(|_| !entry.is_must_not_have()) {
                makers.push(Self {
                    is_wrapped: true,
                    ..maker
                });
            }
        }
        makers
    }

    /// Whether its Secret may get this key.
    pub fn may_give(&self, key: &str) -> bool {
        let spec = &self.object["spec"];
        match self.object.object_kind() {
            "ExternalSecret"
                if spec["dataFrom"].is_empty() && spec["target"]["template"].is_null() =>
            {
                spec["data"]
                    .items()
                    .iter()
                    .any(|it| it["secretKey"].text() == key)
            }
            "SealedSecret" => {
                spec["encryptedData"].get(key).is_some()
                    || spec["template"]["data"].get(key).is_some()
            }
            _ => true,
        }
    }

    pub fn secret_name(&self) -> &str {
        made_by(&self.object).unwrap_or_default()
    }

    /// Whether its Secret may be in this namespace, or in any if that is empty. Its own namespace
    /// may be up to a selector, a template or `kubectl -n`.
    pub fn may_be_in(&self, namespace: &str) -> bool {
        let own = self.object.namespace();
        own == namespace || own.is_empty() || own.contains("{{") || namespace.is_empty()
    }
}

/// The name of the Secret that is made of an object, in that object's namespace.
pub fn made_by(object: &Node) -> Option<&str> {
    let spec = &object["spec"];
    let name = match (object.object_kind(), object.group()) {
        ("ExternalSecret", "external-secrets.io") => {
            let target = &spec["target"];
            if matches!(target["creationPolicy"].text(), "Merge" | "None") {
                return None;
            }
            target["name"].non_empty().map_or(object.name(), Node::text)
        }
        ("SealedSecret", "bitnami.com") => object.name(),
        ("Certificate", "cert-manager.io") => spec["secretName"].text(),
        _ => return None,
    };
    (!name.is_empty()).then_some(name)
}
