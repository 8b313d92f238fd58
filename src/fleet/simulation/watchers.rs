//! Which templates an object's change makes due, going by the text of the new version.

use rustc_hash::FxHashMap;

use super::model::{AFTER, Simulation};
use super::object_name::ObjectName;
use super::target::is_open;
use crate::api::kube::names::{is_templated, kinds_in};
use crate::api::kube::object::metadata;
use crate::api::ocm::configuration_policy::{ConfigurationPolicy, ObjectTemplate, Pruning};
use crate::api::ocm::namespace_selector::NamespaceSelector;
use crate::api::ocm::policy::{Policy, Template};
use crate::fleet::delivery::cluster_reads;
use crate::map;
use crate::template::Read;
use crate::yaml::{Node, Text};

/// How a template goes by an object.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Interest {
    /// It compares the object with an entry.
    Checks,
    /// The object's labels decide what it prunes or forbids.
    Selects,
    Reads,
    /// The object is the Namespace or the CRD of some of its objects.
    HasObjectsIn,
}

#[derive(Clone)]
pub(super) struct Watcher {
    pub policy: usize,
    pub template: usize,
    pub interest: Interest,
    /// Whether more than its own verdict may follow from a change that is not known exactly.
    pub has_effects: bool,
    /// The parts of the object's name that it spells out.
    read: Read,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Named(Text, Text),
    /// Those that spell out only the kind.
    AnyName(Text),
    /// Both of the above.
    OfKind(Text),
    AnyKind,
}

#[derive(Default)]
pub(super) struct Watchers(FxHashMap<Key, Vec<Watcher>>);

impl Watchers {
    pub fn new(simulation: &Simulation) -> Self {
        let mut watchers = Self::default();
        for policy in 0..simulation.count() {
            let Some(reach) = simulation.reach(policy, AFTER) else {
                continue;
            };
            let is_awaited = !simulation.dependants[policy].is_empty();
            let is_enforced = reach.may_be_enforced();
            for (template, written) in reach.policy.templates().enumerate() {
                for (interest, read) in interests(written) {
                    watchers.add(Watcher {
                        policy,
                        template,
                        interest,
                        has_effects: is_awaited || (is_enforced && interest != Interest::Checks),
                        read,
                    });
                }
            }
        }
        watchers
    }

    /// Those of templates that are in no version. Each counts as a policy, by its position.
    pub fn of_templates<'a>(templates: impl Iterator<Item = &'a Node>) -> Self {
        let mut watchers = Self::default();
        for (policy, object) in templates.enumerate() {
            for (interest, read) in interests(Template(&map! { "objectDefinition" => object })) {
                watchers.add(Watcher {
                    policy,
                    template: 0,
                    interest,
                    has_effects: true,
                    read,
                });
            }
        }
        watchers
    }

    fn add(&mut self, watcher: Watcher) {
        let keys = match (watcher.read.kind.clone(), watcher.read.name.clone()) {
            (None, _) => vec![Key::AnyKind],
            (Some(kind), Some(name)) if !name.is_empty() => {
                vec![Key::Named(kind.clone(), name), Key::OfKind(kind)]
            }
            (Some(kind), _) => vec![Key::AnyName(kind.clone()), Key::OfKind(kind)],
        };
        for key in keys {
            let list = self.0.entry(key).or_default();
            let is_like = |it: &Watcher| {
                (it.policy, it.template, it.interest)
                    == (watcher.policy, watcher.template, watcher.interest)
                    && it.read == watcher.read
            };
            if !list.last().is_some_and(is_like) {
                list.push(watcher.clone());
            }
        }
    }

    fn lists(
        &self,
        kind: &str,
        name: Option<&str>,
    ) -> impl Iterator<Item = (&Key, &Vec<Watcher>)> + use<'_> {
        let mut keys = vec![Key::AnyKind];
        match name {
            Some(name) => keys.extend([
                Key::Named(kind.into(), name.into()),
                Key::AnyName(kind.into()),
            ]),
            None => keys.push(Key::OfKind(kind.into())),
        }
        keys.into_iter()
            .filter_map(|key| self.0.get_key_value(&key))
    }

    /// Those that may go by an object, among those that `counts` accepts.
    pub fn of(&self, object: &ObjectName, counts: impl Fn(&Watcher) -> bool) -> Vec<&Watcher> {
        let known = |part: &Text| {
            if is_open(part) {
                Text::default()
            } else {
                part.clone()
            }
        };
        let (namespace, name) = (known(&object.namespace), known(&object.name));
        let node = map! {
            "apiVersion" => &object.api_version,
            "kind" => &object.kind,
            "metadata" => metadata(&name, &namespace),
        };
        let lists = self.lists(&object.kind, Some(&*name).filter(|it| !it.is_empty()));
        let watchers = lists.flat_map(|(_, list)| list);
        watchers
            .filter(|it| counts(it) && it.read.may_give(&node))
            .collect()
    }

    /// The lists of those that may go by an object that a policy writes or deletes.
    pub fn of_objects_in(&self, policy: Policy) -> Vec<(&Key, &Vec<Watcher>)> {
        let mut lists = Vec::new();
        for own in policy
            .templates()
            .filter_map(Template::as_configuration_policy)
        {
            for read in checked(own) {
                lists.extend(self.lists(&read.kind.unwrap_or_default(), read.name.as_deref()));
            }
        }
        lists
    }
}

fn literal(text: &str) -> Option<Text> {
    (!text.is_empty() && !is_templated(text)).then(|| text.trim().into())
}

fn of_kind(kind: &str, name: Option<Text>) -> Read {
    Read {
        kind: literal(kind),
        name,
        ..Read::default()
    }
}

/// The objects that a ConfigurationPolicy compares.
fn checked(policy: ConfigurationPolicy) -> Vec<Read> {
    let kinds = kinds_in(policy.raw_templates().text());
    let mut reads = Vec::from_iter(kinds.into_iter().map(|kind| of_kind(kind, None)));
    for object in policy.object_templates().map(|entry| entry.object()) {
        reads.push(Read {
            namespace: literal(object.namespace()),
            ..of_kind(object.object_kind(), literal(object.name()))
        });
    }
    reads
}

/// The objects that decide the verdict of an OperatorPolicy or a CertificatePolicy.
fn checked_by_other_kinds(template: Template) -> Vec<Read> {
    if template.object().object_kind() == "CertificatePolicy" {
        let selector = NamespaceSelector(&template.object()["spec"]["namespaceSelector"]);
        let Some(namespaces) = selector.listed() else {
            return vec![of_kind("Secret", None)];
        };
        let within = |it: &Node| Read {
            namespace: literal(it.text()),
            ..of_kind("Secret", None)
        };
        return namespaces.into_iter().map(within).collect();
    }
    let Some(subscription) = template.subscription() else {
        return Vec::new();
    };
    let namespace = literal(subscription["namespace"].text());
    let within = |kind, name| Read {
        namespace: namespace.clone(),
        ..of_kind(kind, name)
    };
    let mut reads = vec![
        within("Subscription", literal(subscription["name"].text())),
        within("OperatorGroup", None),
        within("ClusterServiceVersion", None),
    ];
    reads.extend(
        literal(subscription["source"].text()).map(|it| of_kind("CatalogSource", Some(it))),
    );
    reads.extend(namespace.clone().map(|it| of_kind("Namespace", Some(it))));
    reads
}

/// The names that the CRD of an object has if its plural is a regular one.
fn crd_names(object: &Node) -> Vec<Text> {
    let (kind, group) = (object.object_kind().to_ascii_lowercase(), object.group());
    if !group.contains('.') {
        return Vec::new();
    }
    let plurals = match kind.strip_suffix('y') {
        Some(stem) => vec![format!("{stem}ies"), format!("{kind}s")],
        None => vec![format!("{kind}s"), format!("{kind}es"), kind],
    };
    plurals
        .iter()
        .map(|plural| format!("{plural}.{group}").into())
        .collect()
}

fn interests(template: Template) -> Vec<(Interest, Read)> {
    let reads = cluster_reads(template).into_iter();
    let mut all = Vec::from_iter(reads.map(|read| (Interest::Reads, read)));
    let Some(policy) = template.as_configuration_policy() else {
        all.extend(
            checked_by_other_kinds(template)
                .into_iter()
                .map(|read| (Interest::Checks, read)),
        );
        return all;
    };
    all.extend(
        checked(policy)
            .into_iter()
            .map(|read| (Interest::Checks, read)),
    );
    let prunes = policy.pruning() != Pruning::None;
    let mut deletes = prunes;
    for entry in policy.object_templates() {
        let object = entry.object();
        deletes |= entry.is_must_not_have();
        if entry.object_selector().is_some() && (prunes || entry.is_must_not_have()) {
            all.push((Interest::Selects, of_kind(object.object_kind(), None)));
        }
        for name in crd_names(object) {
            all.push((
                Interest::HasObjectsIn,
                of_kind("CustomResourceDefinition", Some(name)),
            ));
        }
        if let Some(namespace) = literal(object.namespace()).filter(|_| !entry.is_must_not_have()) {
            all.push((
                Interest::HasObjectsIn,
                of_kind("Namespace", Some(namespace)),
            ));
        }
    }
    // The text does not tell in which namespaces these have objects.
    let is_templated = |it: ObjectTemplate| is_templated(it.object().namespace());
    let selector = policy.namespace_selector();
    if selector.is_some()
        || !policy.raw_templates().is_empty()
        || policy.object_templates().any(is_templated)
    {
        all.push((Interest::Checks, of_kind("Namespace", None)));
    }
    if deletes && selector.is_some_and(|it| !it.labels().is_empty()) {
        all.push((Interest::Selects, of_kind("Namespace", None)));
    }
    all
}
