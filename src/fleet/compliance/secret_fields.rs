//! The fields that some template fills from a Secret. A write carries the whole object, so they
//! are secret in the writes of every other template too.

use rustc_hash::FxHashMap;

use super::judgement::Write;
use crate::api::kube::object::Identity;
use crate::api::ocm::configuration_policy::ObjectTemplate;
use crate::api::ocm::policy::Template;
use crate::api::secret;
use crate::fleet::delivery::{Managed, ReceivedTemplate, is_unresolved, mentions};
use crate::map;
use crate::template::{ENCRYPTED, Outcome};
use crate::yaml::{Node, Text};

/// Whether a template may have values of Secrets, going by its text.
pub fn reads_secrets(template: &Node) -> bool {
    let signs = ["Secret", "protect", ENCRYPTED];
    signs.iter().any(|it| mentions(template, it)) || template.any(&Node::is_secret)
}

/// Those of one cluster.
#[derive(Default)]
pub struct SecretFields {
    /// Objects with marks, by kind, namespace and name. An empty part stands for any.
    models: FxHashMap<[Text; 3], Vec<Node>>,
}

impl SecretFields {
    /// Those of the ConfigurationPolicies that a cluster runs, whatever the sources say now.
    pub fn of_running<'a>(templates: impl Iterator<Item = &'a Node>) -> Self {
        let mut fields = Self::default();
        for template in templates.filter(|it| reads_secrets(&it["spec"])) {
            fields.add(Template(&map! { "objectDefinition" => template }), None);
        }
        fields
    }

    /// `received` is `None` if the cluster does not get the template, which it once may have.
    pub fn add(&mut self, written: Template, received: Option<&ReceivedTemplate>) {
        let reads_secrets = reads_secrets(written.object());
        let mut unresolved = Vec::new();
        if let Some(Outcome::Done(Managed::Objects(entries))) = received.map(|it| &it.managed) {
            for entry in entries {
                match &entry.objects {
                    Outcome::Done(objects) => objects.iter().for_each(|it| self.insert(it)),
                    _ => unresolved.push(ObjectTemplate(&entry.template)),
                }
            }
        } else if let Some(policy) = written.as_configuration_policy() {
            unresolved.extend(policy.object_templates());
            if let Some(partial) = received.and_then(|it| it.partial.as_ref()) {
                unresolved.extend(partial.entries.items().iter().map(ObjectTemplate));
            }
            // A raw template that fails has no partial result, and a partial result follows only one way through.
            if reads_secrets {
                self.add_raw(policy.raw_templates().text());
            }
        }
        // An export usually lacks the Secret's value, but has the object that was made of it.
        let mark =
            |it: &Node| (reads_secrets && is_unresolved(it)).then(|| it.clone().into_secret());
        for entry in unresolved {
            self.insert(&entry.object().map_scalars(&mark));
        }
    }

    fn add_raw(&mut self, text: &str) {
        for entry in secret::entries_with_actions_marked(text) {
            // An entry that cannot be read may fill any field of any object.
            let unknown = Node::default().into_secret();
            self.insert(
                entry
                    .as_ref()
                    .map_or(&unknown, |it| ObjectTemplate(it).object()),
            );
        }
    }

    fn insert(&mut self, object: &Node) {
        if !object.any(&Node::is_secret) {
            return;
        }
        let metadata = &object["metadata"];
        let parts = [&object["kind"], &metadata["namespace"], &metadata["name"]];
        let is_any = |part: &Node| part.is_secret() || is_unresolved(part);
        let key = parts.map(|it| Text::from(if is_any(it) { "" } else { it.text() }));
        let fields = metadata.without("namespace").without("name");
        let model = if object.is_secret() {
            object.clone()
        } else {
            object.without("kind").with("metadata", fields)
        };
        self.models.entry(key).or_default().push(model);
    }

    pub fn is_empty(&self) -> bool {
        self.models.is_empty()
    }

    pub fn append(&mut self, other: Self) {
        for (key, mut models) in other.models {
            self.models.entry(key).or_default().append(&mut models);
        }
    }

    pub fn mark(&self, write: &mut Write) {
        if self.is_empty() {
            return;
        }
        // A creation has nothing of the live object in it.
        let (Some(object), Some(before)) = (&mut write.object, &mut write.before) else {
            return;
        };
        for model in self.models_of(&write.target) {
            *object = secret::mark_like(object, model);
            *before = secret::mark_like(before, model);
        }
    }

    /// An object with its secret fields marked, but never its names.
    pub fn marked(&self, object: &Node) -> Node {
        let mut marked = object.clone();
        for model in self.models_of(&object.identity()) {
            for entry in object.entries() {
                let field = match &*entry.key {
                    "apiVersion" | "kind" => continue,
                    // An entry that cannot be read most likely fills the values of a ConfigMap.
                    "data" if model.is_secret() && object.is_a("", "ConfigMap") => model.clone(),
                    "metadata" => model["metadata"]
                        .filtered(|it| it.key == "labels" || it.key == "annotations"),
                    key => model[key].clone(),
                };
                if field.any(&Node::is_secret) {
                    marked =
                        marked.with(&entry.key, secret::mark_like(&marked[&*entry.key], &field));
                }
            }
        }
        marked
    }

    fn models_of(&self, object: &Identity) -> Vec<&Node> {
        let mut models = Vec::new();
        for kind in [&*object.kind, ""] {
            for namespace in [&*object.namespace, ""] {
                for name in [&*object.name, ""] {
                    let key = [kind, namespace, name].map(Text::from);
                    models.extend(self.models.get(&key).into_iter().flatten());
                }
            }
        }
        models
    }
}
