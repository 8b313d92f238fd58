//! Objects from which a controller makes a Secret.

use crate::api::ocm::policy::Policy;
use crate::yaml::Node;

pub struct Maker {
    pub object: Node,
    /// Whether a policy enforces it on clusters. Otherwise it is applied to the hub.
    pub is_wrapped: bool,
}

impl Maker {
    /// Those among the objects of a build, and those that its policies enforce.
    pub fn all_among<'a>(objects: impl IntoIterator<Item = &'a Node>) -> Vec<Self> {
        let mut makers = Vec::new();
        let mut add = |object: &Node, is_wrapped| {
            if made_by(object).is_some() {
                let object = object.clone();
                makers.push(Self { object, is_wrapped });
            }
        };
        for object in objects {
            add(object, false);
            let around = Policy::around(object);
            let policy = Policy::of(around.as_ref().unwrap_or(object));
            let Some(policy) = policy.filter(|it| !it.is_disabled()) else {
                continue;
            };
            let enforced = policy
                .templates()
                .filter(|it| it.is_enforced_under(policy.action()));
            for configuration in enforced.filter_map(|it| it.as_configuration_policy()) {
                for entry in configuration.object_templates() {
                    if !entry.is_must_not_have() {
                        add(entry.object(), true);
                    }
                }
            }
        }
        makers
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
