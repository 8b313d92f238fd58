//! One entry of `object-templates`, resolved for each namespace and name that it applies to.

use super::hub::{Surroundings, mentions};
use super::managed::ManagedSide;
use super::received::{Entry, refused};
use super::selection::{self, Selected, missed};
use crate::export::ClusterView;
use crate::ocm::configuration_policy::{ConfigurationPolicy, ObjectTemplate};
use crate::ocm::namespace_selector::NamespaceSelector;
use crate::template::{
    self, Concern, Dialect, HOLE, Miss, ObjectKind, Outcome, Stage, Template, Type, Value,
};
use crate::yaml::Node;

/// What the controller reads of an entry before it resolves anything.
struct Plan<'a> {
    definition: &'a Node,
    template: Option<Template>,
    kind: ObjectKind<'a>,
    /// These two are empty if they are templated.
    name: &'a str,
    namespace: &'a str,
    has_templated_namespace: bool,
    is_namespaced: bool,
    namespace_selector: Option<NamespaceSelector<'a>>,
    object_selector: Option<&'a Node>,
}

/// A namespace and a name, each of which may be empty.
type Target = (String, String);

impl Entry {
    /// The entry once the cluster has changed. `policy` is the hub's result that it is part of.
    pub fn on(&self, cluster: &dyn ClusterView, policy: &Node, surroundings: Surroundings) -> Self {
        let mut side = ManagedSide::new(surroundings, cluster, policy, policy, self.decrypts);
        side.entry(ObjectTemplate(&self.template), self.resolves)
    }

    /// Whether the controller makes the object for one namespace and copies it for the others.
    pub fn may_be_copied(&self) -> bool {
        let definition = ObjectTemplate(&self.template).object();
        let is_single = matches!(&self.objects, Outcome::Done(objects) if objects.len() == 1);
        let is_per_namespace =
            mentions(definition, "{{") && mentions(definition, ".ObjectNamespace");
        !is_single && !is_per_namespace
    }
}

impl<'a> ManagedSide<'a> {
    pub fn entry(&mut self, item: ObjectTemplate, resolves: bool) -> Entry {
        let mut certain_objects = Vec::new();
        let objects = self.objects(item, resolves, &mut certain_objects);
        // Without an export, `check` has said what the text shows of these.
        if let Outcome::Failed(failure) = &objects
            && failure.stage == Stage::Object
            && !self.export.is_absent()
        {
            let kind = ObjectKind::new(item.object().api_version(), item.object().object_kind());
            let help = match self.export.is_namespaced(kind) {
                Err(Miss::NotServed) => {
                    "install its CRD first, or correct the kind and its version"
                }
                _ => "correct the entry's kind, name, namespace or selectors",
            };
            self.remarks
                .push(Concern::Failure.note(&failure.message, help).into());
        }
        Entry {
            template: item.0.clone(),
            objects,
            certain_objects,
            resolves,
            decrypts: self.decrypts,
        }
    }

    fn objects(
        &mut self,
        item: ObjectTemplate,
        resolves: bool,
        certain: &mut Vec<Node>,
    ) -> Outcome<Vec<Node>> {
        let definition = item.object();
        let kind = ObjectKind::new(definition.api_version(), definition.object_kind());
        let template = if resolves {
            self.template_of(definition, Dialect::ObjectTemplate)
        } else {
            None
        };
        let namespace_selector = ConfigurationPolicy(self.object).namespace_selector();
        let selects = namespace_selector.is_some();
        let scope = self.export.is_namespaced(kind);
        let plan = Plan {
            definition,
            template,
            kind,
            name: untemplated(definition.name()),
            namespace: untemplated(definition.namespace()),
            has_templated_namespace: untemplated(definition.namespace()) != definition.namespace(),
            // Where the scope is unknown, it matters only to a selector, which is undetermined.
            is_namespaced: *scope
                .as_ref()
                .unwrap_or(&(selects || !definition.namespace().is_empty())),
            namespace_selector,
            object_selector: item.object_selector(),
        };
        let targets = match scope {
            _ if kind.kind.is_empty() || kind.api_version.is_empty() => {
                refused("an entry lacks its `kind` or `apiVersion`")
            }
            Err(Miss::NotServed) if self.skips_unserved(&plan) => return Outcome::Done(Vec::new()),
            Err(Miss::NotServed) => missed(Miss::NotServed, kind),
            Err(Miss::Undetermined(_)) if selects && plan.namespace.is_empty() => {
                Outcome::Undetermined(format!(
                    "no export tells whether the kind `{}` takes the `namespaceSelector`",
                    kind.kind
                ))
            }
            _ if [plan.name, plan.namespace]
                .iter()
                .any(|text| text.contains(HOLE)) =>
            {
                Outcome::Undetermined("the hub's result is undetermined".into())
            }
            _ => self.targets(&plan),
        };
        match targets {
            Outcome::Done((targets, None)) => self.on_targets(&plan, &targets),
            Outcome::Done((targets, Some(why))) => match self.on_targets(&plan, &targets) {
                Outcome::Done(objects) => {
                    *certain = objects;
                    self.on_unknown_target(&plan, why)
                }
                trouble => trouble,
            },
            Outcome::Undetermined(why) => self.on_unknown_target(&plan, why),
            Outcome::Failed(failure) => Outcome::Failed(failure),
        }
    }

    /// A template may skip an object whose kind the cluster lacks.
    fn skips_unserved(&mut self, plan: &Plan) -> bool {
        let (Some(template), count) = (&plan.template, self.remarks.len()) else {
            return false;
        };
        let context = context(Some("".into()), Some("".into()), Value::nil_map(Type::Map));
        let outcome = self.run(template, context).0;
        self.remarks.truncate(count);
        outcome == Outcome::Done(None)
    }

    fn targets(&self, plan: &Plan) -> Outcome<Selected<Target>> {
        let namespaces = match plan.namespace_selector {
            _ if !plan.is_namespaced => Outcome::Done((vec![String::new()], None)),
            _ if !plan.namespace.is_empty() => Outcome::Done((vec![plan.namespace.into()], None)),
            Some(selector) => selection::known_namespaces(self.export, selector),
            None => Outcome::Done((Vec::new(), None)),
        };
        namespaces.and_then(|(mut namespaces, mut doubt)| {
            if namespaces.is_empty() && doubt.is_some() {
                return Outcome::Done((Vec::new(), doubt));
            } else if namespaces.is_empty() && !plan.has_templated_namespace {
                return refused(format!(
                    "this `{}` has no namespace, and none is selected",
                    plan.kind.kind
                ));
            } else if namespaces.is_empty() {
                namespaces.push(String::new());
            }
            let mut targets = Vec::new();
            for namespace in namespaces {
                let (Some(selector), "") = (plan.object_selector, plan.name) else {
                    targets.push((namespace, plan.name.into()));
                    continue;
                };
                match selection::matching(self.export, plan.kind, &namespace, selector) {
                    Outcome::Done(found) => {
                        targets.extend(
                            found
                                .iter()
                                .map(|stored| (namespace.clone(), stored.object.name().into())),
                        );
                    }
                    Outcome::Undetermined(why) => doubt = doubt.or(Some(why)),
                    Outcome::Failed(failure) => return Outcome::Failed(failure),
                }
            }
            Outcome::Done((targets, doubt))
        })
    }

    /// Looks for the mistakes that show whichever objects are selected.
    fn on_unknown_target(&mut self, plan: &Plan, why: String) -> Outcome<Vec<Node>> {
        if let Some(template) = &plan.template {
            let unknown = |of_type| Value::unknown(&why, of_type);
            let has_name = !plan.name.is_empty() || plan.object_selector.is_some();
            let has_namespace = plan.is_namespaced
                && (!plan.namespace.is_empty() || plan.namespace_selector.is_some());
            let (name, namespace) = (
                has_name.then(|| unknown(Type::String)),
                has_namespace.then(|| unknown(Type::String)),
            );
            self.run(template, context(name, namespace, unknown(Type::Map)));
        }
        Outcome::Undetermined(why)
    }

    fn on_targets(&mut self, plan: &Plan, targets: &[Target]) -> Outcome<Vec<Node>> {
        let is_per_target = plan.template.is_some() && mentions(plan.definition, ".Object");
        let (mut objects, mut doubt): (Vec<Node>, _) = (Vec::new(), None);
        for (namespace, name) in targets {
            if let (Some(first), false) = (objects.first(), is_per_target) {
                objects.push(with_metadata(
                    &with_metadata(first, "name", name),
                    "namespace",
                    namespace,
                ));
                continue;
            }
            let resolved = match &plan.template {
                Some(template) => self.run(template, self.context_of(plan, namespace, name)).0,
                None => Outcome::Done(Some(plan.definition.clone())),
            };
            match resolved {
                Outcome::Done(None) => {}
                Outcome::Done(Some(object)) => match plan.complete(object, namespace, name) {
                    Ok(object) => objects.push(object),
                    Err(message) => return refused(message),
                },
                Outcome::Failed(failure) => return Outcome::Failed(failure),
                Outcome::Undetermined(why) => doubt = doubt.or(Some(why)),
            }
        }
        doubt.map_or(Outcome::Done(objects), Outcome::Undetermined)
    }

    fn context_of(&self, plan: &Plan, namespace: &str, name: &str) -> Value {
        let is_fetched =
            !(plan.has_templated_namespace && plan.is_namespaced && !plan.name.is_empty());
        let object = match self.export.get(plan.kind, namespace, name) {
            Ok(Some(stored)) if is_fetched && mentions(plan.definition, ".Object") => {
                template::from_object(&stored.object)
            }
            Err(Miss::Undetermined(why)) if is_fetched => Value::unknown(&why, Type::Map),
            _ => Value::nil_map(Type::Map),
        };
        let known = |text: &str| (!text.is_empty()).then(|| text.into());
        context(known(name), known(namespace), object)
    }
}

impl Plan<'_> {
    /// Fills in the name and the namespace, and holds them against the selectors.
    fn complete(
        &self,
        mut object: Node,
        namespace: &str,
        name: &str,
    ) -> Result<Node, &'static str> {
        if !object.is_map() {
            return Err("an entry does not give an object");
        }
        for (field, selected) in [("name", name), ("namespace", namespace)] {
            let given = &object["metadata"][field];
            let given = if given.is_string() { given.text() } else { "" };
            let value = if given.is_empty() { selected } else { given }
                .trim()
                .to_string();
            object = with_metadata(&object, field, &value);
        }
        if self.namespace_selector.is_some() && object.namespace() != namespace {
            Err("the namespace of an object differs from the one that is selected")
        } else if self.is_namespaced
            && self.has_templated_namespace
            && object.namespace().is_empty()
        {
            Err("the template for the namespace of an object gives nothing")
        } else if self.object_selector.is_some() && object.name() != name {
            Err("the name of an object differs from the one that is selected")
        } else {
            Ok(object)
        }
    }
}

fn untemplated(text: &str) -> &str {
    if text.contains("{{") || text.contains(template::ENCRYPTED) {
        ""
    } else {
        text
    }
}

fn context(name: Option<Value>, namespace: Option<Value>, object: Value) -> Value {
    let mut fields = Vec::from_iter(namespace.map(|namespace| ("ObjectNamespace", namespace)));
    if let Some(name) = name {
        fields.extend([("ObjectName", name), ("Object", object)]);
    }
    Value::map(Type::Context, fields)
}

/// Sets a field of `metadata`, or removes it if the value is empty. What is secret stays so.
fn with_metadata(object: &Node, field: &str, value: &str) -> Node {
    let like = |old: &Node, new: Node| {
        if old.is_secret() {
            new.into_secret()
        } else {
            new
        }
    };
    let metadata = &object["metadata"];
    let changed = match metadata.get(field) {
        None if value.is_empty() => return object.clone(),
        Some(_) if value.is_empty() => metadata.without(field),
        Some(old) if old.is_string() && old.text() == value => return object.clone(),
        _ => metadata.with(field, like(&metadata[field], value.into())),
    };
    like(object, object.with("metadata", like(metadata, changed)))
}
