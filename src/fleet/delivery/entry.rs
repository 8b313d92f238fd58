//! One entry of `object-templates`, resolved for each namespace and name that it applies to.

use rustc_hash::FxHashMap;

use super::hub::{Surroundings, mentions};
use super::managed::ManagedSide;
use super::received::{Entry, refused};
use super::selection::{self, Selected, missed};
use crate::api::ocm::configuration_policy::{ConfigurationPolicy, ObjectTemplate};
use crate::api::ocm::namespace_selector::NamespaceSelector;
use crate::api::ocm::release::Release;
use crate::fleet::snapshot::ClusterView;
use crate::template::{
    self, Concern, Dialect, Failure, HOLE, Miss, ObjectKind, Outcome, Stage, Stored, Template,
    Type, Value,
};
use crate::yaml::Node;

/// What the controller reads of an entry before it resolves anything.
struct Plan<'a> {
    definition: &'a Node,
    template: Option<Template>,
    reads: Reads,
    kind: ObjectKind<'a>,
    /// These two are empty if they are templated.
    name: &'a str,
    namespace: &'a str,
    has_templated_namespace: bool,
    is_namespaced: bool,
    namespace_selector: Option<NamespaceSelector<'a>>,
    object_selector: Option<&'a Node>,
}

/// Which fields of the context a definition mentions. The controller resolves it again only where
/// one of them changes.
#[derive(Default)]
struct Reads {
    object: bool,
    name: bool,
    namespace: bool,
}

impl Reads {
    fn of(definition: &Node) -> Self {
        let ends_word = |rest: &str| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_');
        let has_field = |field: &str| {
            let is_in = |text: &str| text.split(field).skip(1).any(ends_word);
            definition.any(&|node| {
                is_in(node.text()) || node.entries().iter().any(|entry| is_in(&entry.key))
            })
        };
        Self {
            object: has_field(".Object"),
            name: has_field(".ObjectName"),
            namespace: has_field(".ObjectNamespace"),
        }
    }

    fn is_same_for(&self, a: &Target, b: &Target) -> bool {
        !self.object && !self.name && (!self.namespace || a.namespace == b.namespace)
    }
}

/// A namespace and a name, each of which may be empty.
struct Target<'a> {
    namespace: String,
    name: String,
    /// What the `objectSelector` found under the name. It searches all namespaces if the namespace
    /// is a template and none is selected, so there may be several.
    selected: Vec<&'a Stored>,
}

const DEPENDS_ON_FIRST: &str = "the controller resolves the templated name or namespace for one \
    selected namespace or object at random, and copies the result for the others; mention \
    `.ObjectName` or `.ObjectNamespace` to have it resolved for each";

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
        let kind = ObjectKind::new(item.object().api_version(), item.object().object_kind());
        let mut certain_objects = Vec::new();
        let objects = self.objects(item, resolves, &mut certain_objects);
        // Without an export, `check` has said what the text shows of these.
        if let Outcome::Failed(failure) = &objects
            && matches!(failure.stage, Stage::Object | Stage::Incomplete)
            && !self.export.is_absent()
        {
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
            is_cluster_scoped: matches!(self.export.is_namespaced(kind), Ok(false)),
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
        // The controller looks the kind up before it resolves anything.
        let scope = if kind.kind.contains("{{") || kind.api_version.contains("{{") {
            Err(Miss::NotServed)
        } else {
            self.export.is_namespaced(kind)
        };
        let plan = Plan {
            definition,
            reads: template
                .as_ref()
                .map(|_| Reads::of(definition))
                .unwrap_or_default(),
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
            _ if !has_text_identity(definition) => {
                refused("the kind, name or namespace of an entry is not text; put quotes around it")
            }
            _ if kind.kind.is_empty() || kind.api_version.is_empty() => {
                incomplete("an entry lacks its `kind` or `apiVersion`")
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

    fn context(&self, name: Option<Value>, namespace: Option<Value>, object: Value) -> Value {
        let mut fields = Vec::from_iter(namespace.map(|namespace| ("ObjectNamespace", namespace)));
        if let Some(name) = name {
            fields.extend([("ObjectName", name), ("Object", object)]);
        }
        if let Some(release) = self.surroundings.release {
            fields.retain(|(name, _)| Release::of_context_field(name) <= release);
        }
        Value::map(Type::Context, fields)
    }

    /// A template may skip an object whose kind the cluster lacks.
    fn skips_unserved(&mut self, plan: &Plan) -> bool {
        let (Some(template), count) = (&plan.template, self.remarks.len()) else {
            return false;
        };
        let context = self.context(Some("".into()), Some("".into()), Value::nil_map(Type::Map));
        let outcome = self.run(template, context).0;
        self.remarks.truncate(count);
        outcome == Outcome::Done(None)
    }

    fn targets(&self, plan: &Plan) -> Outcome<Selected<Target<'a>>> {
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
                return incomplete(format!(
                    "this `{}` has no namespace, and none is selected",
                    plan.kind.kind
                ));
            } else if namespaces.is_empty() {
                namespaces.push(String::new());
            }
            let mut targets = Vec::new();
            for namespace in namespaces {
                let (Some(selector), "") = (plan.object_selector, plan.name) else {
                    targets.push(Target {
                        namespace,
                        name: plan.name.into(),
                        selected: Vec::new(),
                    });
                    continue;
                };
                match selection::matching(self.export, plan.kind, &namespace, selector) {
                    Outcome::Done(found) => targets.extend(by_name(&namespace, found)),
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
            self.run(template, self.context(name, namespace, unknown(Type::Map)));
        }
        Outcome::Undetermined(why)
    }

    /// This follows `determineDesiredObjects` of config-policy-controller after 0.19.
    fn on_targets(&mut self, plan: &Plan, targets: &[Target]) -> Outcome<Vec<Node>> {
        let (mut objects, mut doubt) = (Vec::new(), None);
        for group in targets.chunk_by(|a, b| plan.reads.is_same_for(a, b)) {
            let made = self
                .on_target(plan, &group[0])
                .and_then(|resolved| match resolved {
                    Some(object) => plan.share(&object, group),
                    None => Outcome::Done(Vec::new()),
                });
            match made {
                Outcome::Done(made) => objects.extend(made),
                Outcome::Failed(failure) => return Outcome::Failed(failure),
                Outcome::Undetermined(why) => doubt = doubt.or(Some(why)),
            }
        }
        doubt.map_or(Outcome::Done(objects), Outcome::Undetermined)
    }

    /// The resolved definition, or `None` if it is skipped.
    fn on_target(&mut self, plan: &Plan, target: &Target) -> Outcome<Option<Node>> {
        let Some(template) = &plan.template else {
            return Outcome::Done(Some(plan.definition.clone()));
        };
        let known = |text: &str| (!text.is_empty()).then(|| text.into());
        let mut outcomes = Vec::new();
        for object in self.possible_objects(plan, target) {
            let context = self.context(known(&target.name), known(&target.namespace), object);
            outcomes.push(self.run(template, context).0);
        }
        outcomes.dedup();
        if outcomes.len() > 1 {
            return Outcome::Undetermined(format!(
                "`.Object` has several possible values for `{}`, and they give different results",
                target.name
            ));
        }
        outcomes.remove(0)
    }

    /// Each value that `.Object` may have, of which there is at least one.
    fn possible_objects(&self, plan: &Plan, target: &Target) -> Vec<Value> {
        let none = Value::nil_map(Type::Map);
        let value = |stored: &Stored| template::from_object(stored, Dialect::Managed);
        if !plan.reads.object {
            return vec![none];
        }
        if !target.selected.is_empty() {
            return target.selected.iter().copied().map(value).collect();
        }
        if plan.is_namespaced && plan.has_templated_namespace {
            return vec![none];
        }
        match self.export.get(plan.kind, &target.namespace, &target.name) {
            // A stray namespace makes the controller resolve twice, once without the object.
            Ok(Some(stored)) if !plan.is_namespaced && !plan.namespace.is_empty() => {
                vec![value(stored), none]
            }
            Ok(Some(stored)) => vec![value(stored)],
            Err(Miss::Undetermined(why)) => vec![Value::unknown(&why, Type::Map)],
            Ok(None) | Err(Miss::NotServed) => vec![none],
        }
    }
}

/// One target for each name among the objects that a selector found.
fn by_name<'a>(namespace: &str, found: Vec<&'a Stored>) -> Vec<Target<'a>> {
    let mut targets = Vec::new();
    let mut positions = FxHashMap::default();
    for stored in found {
        let name = stored.object.name();
        let position = *positions.entry(name).or_insert(targets.len());
        if position == targets.len() {
            targets.push(Target {
                namespace: namespace.into(),
                name: name.into(),
                selected: Vec::new(),
            });
        }
        targets[position].selected.push(stored);
    }
    targets
}

impl Plan<'_> {
    /// The objects of some targets that share one resolution. The controller completes it for any
    /// one of them, and gives the others a copy with their own name and namespace, even empty ones.
    fn share(&self, resolved: &Node, targets: &[Target]) -> Outcome<Vec<Node>> {
        let (mut objects, mut refusal) = (Vec::new(), None);
        let mut differs_from_copy = false;
        for target in targets {
            match self.complete(resolved.clone(), &target.namespace, &target.name) {
                Ok(object) => {
                    differs_from_copy |= object.name() != target.name.trim()
                        || (self.is_namespaced && object.namespace() != target.namespace.trim());
                    objects.push(object);
                }
                Err(message) => refusal = Some(message),
            }
        }
        match refusal {
            Some(message) if objects.is_empty() => incomplete(message),
            None if targets.len() == 1 || !differs_from_copy => Outcome::Done(objects),
            _ => Outcome::Undetermined(DEPENDS_ON_FIRST.into()),
        }
    }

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

fn incomplete<T>(message: impl Into<String>) -> Outcome<T> {
    let (stage, message) = (Stage::Incomplete, message.into());
    Outcome::Failed(Failure { stage, message })
}

/// Whether a definition can be decoded into the controller's `minimumMetadata`.
fn has_text_identity(definition: &Node) -> bool {
    let metadata = &definition["metadata"];
    let fields = [
        &definition["apiVersion"],
        &definition["kind"],
        &metadata["name"],
        &metadata["namespace"],
    ];
    fields
        .iter()
        .all(|field| field.is_null() || field.is_string())
}

fn untemplated(text: &str) -> &str {
    if text.contains("{{") || text.contains(template::ENCRYPTED) {
        ""
    } else {
        text
    }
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
