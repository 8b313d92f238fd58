//! The objects that a template is about on a cluster, as far as they are known.

use rustc_hash::FxHashMap;

use super::event::Uncertainty;
use super::object_name::{ANY, ObjectName, has_secret_name, spelt};
use super::target::{Inclusion, Pattern, TargetObject, is_by_name, is_open};
use crate::api::kube::scope;
use crate::api::ocm::api::POLICY_GROUP;
use crate::api::ocm::configuration_policy::{ConfigurationPolicy, ObjectTemplate};
use crate::api::ocm::namespace_selector::NamespaceSelector;
use crate::fleet::compliance::{Judgement, ShownObject};
use crate::fleet::delivery::{Entry, Managed, ReplicaTemplate, is_unresolved, is_unresolved_text};
use crate::template::{HOLE, Outcome, Stage};
use crate::yaml::{Node, Text};

#[derive(Clone, Default)]
pub struct Targets {
    pub all: Vec<TargetObject>,
    /// The controller prunes nothing while one of its templates fails.
    pub has_failed: bool,
    /// Those that are no patterns.
    exact: FxHashMap<ObjectName, usize>,
    /// By kind, name and namespace. A pattern has no namespace here.
    index: FxHashMap<(Text, Text, Option<Text>), Vec<usize>>,
    /// The positions of those whose kind or name is not known.
    nameless: Vec<usize>,
}

impl Targets {
    pub fn of(template: &ReplicaTemplate) -> Self {
        let mut targets = Self::default();
        let Some(policy) = template.configuration() else {
            targets.add_operator(template.object);
            return targets;
        };
        for item in template.entries() {
            targets.add_if_it_may_forbid(item, policy);
        }
        match &template.received.managed {
            Outcome::Done(Managed::Objects(entries)) => {
                for entry in entries {
                    let item = ObjectTemplate(&entry.template);
                    match &entry.objects {
                        Outcome::Done(objects) => targets.add_resolved(entry, objects),
                        Outcome::Undetermined(_) => targets.add_written(item, policy, None),
                        Outcome::Failed(failure) if failure.stage == Stage::Incomplete => {}
                        Outcome::Failed(_) => targets.has_failed = true,
                    }
                }
            }
            Outcome::Undetermined(_) if policy.raw_templates().is_empty() => {
                for item in policy.object_templates() {
                    targets.add_written(item, policy, None);
                }
            }
            Outcome::Undetermined(_) => targets.add_raw(template, policy),
            Outcome::Done(_) | Outcome::Failed(_) => targets.has_failed = true,
        }
        targets
    }

    /// What a template that is refused, or fails as a whole, may have had when it last worked.
    pub fn of_earlier_version(template: &ReplicaTemplate) -> Self {
        let mut targets = Self::default();
        if let Some(policy) = template.configuration() {
            for item in policy.object_templates() {
                targets.add_written(item, policy, None);
            }
            targets.push(TargetObject::named(ObjectName::any()));
        }
        for target in &mut targets.all {
            target.doubt = Some(Uncertainty::EarlierVersion);
        }
        targets
    }

    /// The same with the objects that a judgement has found in place of the patterns.
    pub fn narrowed_by(self, judgement: Option<Judgement>) -> Self {
        let Some(judgement) = judgement.filter(|_| self.has_patterns()) else {
            return self;
        };
        let mut narrowed = self.filtered(|it| it.pattern.is_none());
        for related in judgement
            .related
            .iter()
            .filter(|it| it.target.name != ShownObject::ANY)
        {
            let mut target = TargetObject::shown_as(&related.subject, &related.target);
            if narrowed.exactly(&target.name).is_none() {
                target.is_only_matched = true;
                narrowed.push(target);
            }
        }
        narrowed
    }

    /// Those that enforcing deletes.
    pub fn forbidden(self) -> Self {
        self.filtered(|it| it.is_forbidden && !it.is_only_matched)
    }

    fn filtered(self, is_kept: impl Fn(&TargetObject) -> bool) -> Self {
        let mut kept = Self {
            has_failed: self.has_failed,
            ..Self::default()
        };
        for target in self.all.into_iter().filter(is_kept) {
            kept.push(target);
        }
        kept
    }

    pub fn has_patterns(&self) -> bool {
        self.all.iter().any(|it| it.pattern.is_some())
    }

    /// The one that is just this object.
    pub fn exactly(&self, name: &ObjectName) -> Option<&TargetObject> {
        self.exact.get(name).map(|&position| &self.all[position])
    }

    pub fn push(&mut self, target: TargetObject) {
        let ObjectName {
            kind,
            name,
            namespace,
            ..
        } = &target.name;
        if target.pattern.is_none() {
            self.exact
                .entry(target.name.clone())
                .or_insert(self.all.len());
        }
        if is_open(kind) || is_open(name) {
            self.nameless.push(self.all.len());
        } else {
            let namespace = target.pattern.is_none().then(|| namespace.clone());
            let alike = self
                .index
                .entry((kind.clone(), name.clone(), namespace))
                .or_default();
            alike.push(self.all.len());
        }
        self.all.push(target);
    }

    /// An OperatorPolicy prunes nothing, but `mustnothave` removes the operator.
    fn add_operator(&mut self, object: &Node) {
        let spec = &object["spec"];
        if !object.is_a(POLICY_GROUP, "OperatorPolicy") || !ObjectTemplate(spec).is_must_not_have()
        {
            return;
        }
        let subscription = &spec["subscription"];
        let namespace = subscription["namespace"].non_empty();
        let name = ObjectName {
            api_version: "operators.coreos.com/v1alpha1".into(),
            kind: "Subscription".into(),
            namespace: namespace.map_or(ANY.into(), spelt),
            name: spelt(&subscription["name"]),
        };
        self.push(TargetObject {
            is_secret: subscription.any(&Node::is_secret),
            is_forbidden: true,
            pattern: Some(Pattern {
                doubt: Uncertainty::RemovalBehavior,
                basis: spec["removalBehavior"].clone(),
                namespaces: None,
            }),
            ..TargetObject::named(name)
        });
    }

    fn add_if_it_may_forbid(&mut self, item: ObjectTemplate, policy: ConfigurationPolicy) {
        let written = &item.0["complianceType"];
        if is_unresolved(written) {
            let source = policy.raw_templates().non_empty().unwrap_or(written);
            let forbidding = item.0.with("complianceType", "mustnothave");
            self.add_written(ObjectTemplate(&forbidding), policy, Some(source));
        }
    }

    fn add_resolved(&mut self, entry: &Entry, objects: &[Node]) {
        let item = ObjectTemplate(&entry.template);
        for object in objects {
            let mut name = ObjectName::of(object);
            if entry.is_cluster_scoped {
                name.namespace.clear();
            }
            let is_only_matched = object.name().is_empty();
            // Of the objects that its selector finds, `mustnothave` takes those that match.
            let is_narrowed = item.is_must_not_have() && is_selected(item) && has_fields(item);
            self.push(TargetObject {
                is_secret: has_secret_name(object),
                is_selected: is_selected(item),
                is_forbidden: item.is_must_not_have(),
                is_only_matched,
                pattern: (is_only_matched || is_narrowed).then(|| Pattern {
                    doubt: if is_narrowed {
                        Uncertainty::Selector
                    } else {
                        Uncertainty::Content
                    },
                    basis: item.0.clone(),
                    namespaces: None,
                }),
                ..TargetObject::named(name)
            });
        }
    }

    /// Goes by the text of an entry. `source` is the raw template that it is a likeness from, if
    /// that may give others as well.
    fn add_written(
        &mut self,
        item: ObjectTemplate,
        policy: ConfigurationPolicy,
        source: Option<&Node>,
    ) {
        let object = item.object();
        let mut name = ObjectName::of(object);
        let is_cluster_scoped = scope::is_cluster_scoped(object.group(), object.object_kind());
        let selector = policy
            .namespace_selector()
            .filter(|_| !is_cluster_scoped && object.namespace().is_empty());
        let uncertainty = match source {
            Some(source) => Some((Uncertainty::Template, source.clone())),
            None => uncertainty(item, &name, policy),
        };
        let target = |name, pattern| TargetObject {
            is_selected: is_selected(item),
            is_secret: has_secret_name(object)
                || selector.is_some_and(|it| it.0.any(&Node::is_secret)),
            is_forbidden: item.is_must_not_have(),
            is_only_matched: object.is_map() && object.name().is_empty() && !is_selected(item),
            pattern,
            ..TargetObject::named(name)
        };
        let pattern = |(doubt, basis), selector: Option<NamespaceSelector>| Pattern {
            doubt,
            basis,
            namespaces: selector.map(|selector| selector.0.clone()),
        };
        let Some(selector) = selector else {
            return self.push(target(name, uncertainty.map(|it| pattern(it, None))));
        };
        if scope::is_namespaced(object.group(), object.object_kind())
            && let Some(namespaces) = listed_namespaces(selector)
        {
            for namespace in namespaces {
                name.namespace = spelt(namespace);
                let pattern = uncertainty.clone().map(|it| pattern(it, None));
                self.push(target(name.clone(), pattern));
            }
            return;
        }
        let included = Vec::from_iter(selector.included().iter().map(spelt));
        name.namespace = match &included[..] {
            [] => ANY.into(),
            [only] => only.clone(),
            several => format!("{{{}}}", several.join(",")).into(),
        };
        let uncertainty = uncertainty.unwrap_or((Uncertainty::Selector, Node::null()));
        self.push(target(name, Some(pattern(uncertainty, Some(selector)))));
    }

    fn add_raw(&mut self, template: &ReplicaTemplate, policy: ConfigurationPolicy) {
        let (text, partial) = (policy.raw_templates(), template.received.partial.as_ref());
        let is_whole = partial.is_some_and(|it| !it.has_guessed && it.entries.is_list());
        for item in partial.into_iter().flat_map(|it| it.entries.items()) {
            self.add_written(ObjectTemplate(item), policy, (!is_whole).then_some(text));
        }
        if is_whole {
            return;
        }
        // It stands for the objects of the ways through the template that the partial result did not take.
        let lower_case = text.text().to_ascii_lowercase();
        for is_forbidden in [false, true] {
            if is_forbidden && !lower_case.contains("mustnothave") {
                continue;
            }
            self.push(TargetObject {
                is_forbidden,
                pattern: Some(Pattern {
                    doubt: Uncertainty::Template,
                    basis: text.clone(),
                    namespaces: policy.namespace_selector().map(|it| it.0.clone()),
                }),
                ..TargetObject::named(ObjectName::any())
            });
        }
    }

    /// `has_other_data` says that a hub template may give another result for the same text.
    pub fn include(&self, target: &TargetObject, has_other_data: bool) -> Inclusion {
        if target.pattern.is_none() && self.exact.contains_key(&target.name) {
            return Inclusion::All;
        }
        let ObjectName {
            kind,
            name,
            namespace,
            ..
        } = &target.name;
        let keys = [Some(namespace.clone()), None].map(|it| (kind.clone(), name.clone(), it));
        let candidates = keys.iter().filter_map(|key| self.index.get(key)).flatten();
        let mut best = match &target.pattern {
            Some(pattern) => Inclusion::Unknown(pattern.doubt),
            None => Inclusion::None,
        };
        for &position in candidates.chain(&self.nameless) {
            match self.all[position].includes(target, has_other_data) {
                Inclusion::All => return Inclusion::All,
                found @ Inclusion::Unknown(_) => best = found,
                found if best == Inclusion::None => best = found,
                _ => {}
            }
        }
        best
    }

    /// Whether one of these is a pattern with the same name.
    pub fn has_pattern_named_as(&self, TargetObject { name, .. }: &TargetObject) -> bool {
        let alike = self
            .index
            .get(&(name.kind.clone(), name.name.clone(), None));
        let mut alike = alike.into_iter().flatten().map(|&at| &self.all[at]);
        alike.any(|target| target.name == *name && target.pattern.is_some())
    }

    /// Whether one of these stands for objects that could not be named at all.
    pub fn is_open_ended(&self) -> bool {
        let mut nameless = self.nameless.iter();
        nameless.any(|&position| self.all[position].name.kind == ANY)
    }
}

/// Why an entry's text does not tell its objects in a namespace, and what they then depend on.
fn uncertainty(
    item: ObjectTemplate,
    name: &ObjectName,
    policy: ConfigurationPolicy,
) -> Option<(Uncertainty, Node)> {
    let object = item.object();
    let mut deciding = Vec::new();
    let mut may_skip = false;
    object.walk(&mut |node| {
        may_skip |= node.text().contains("skipObject");
        if node.text().contains("skipObject") || node.text().contains(":=") {
            deciding.push(node.clone());
        }
    });
    let parts = [&name.api_version, &name.kind, &name.namespace, &name.name];
    let has_hole = object["metadata"].any(&|it| it.text().contains(HOLE));
    let is_templated = parts.iter().any(|part| is_unresolved_text(part));
    if !object.is_map() || (has_hole && parts.iter().any(|part| part.contains(ANY))) {
        Some((Uncertainty::Template, policy.raw_templates().clone()))
    } else if object.name().is_empty() && (!is_selected(item) || item.is_must_not_have()) {
        let doubt = if is_selected(item) {
            Uncertainty::Selector
        } else {
            Uncertainty::Content
        };
        Some((doubt, item.0.clone()))
    } else if is_templated || may_skip || is_selected(item) {
        deciding.extend([object.name(), object.namespace()].map(Node::from));
        deciding.extend(item.object_selector().cloned());
        let doubt = if is_selected(item) {
            Uncertainty::Selector
        } else {
            Uncertainty::Template
        };
        Some((doubt, Node::list(deciding)))
    } else {
        None
    }
}

fn is_selected(item: ObjectTemplate) -> bool {
    item.object_selector().is_some() && item.object().name().is_empty()
}

fn has_fields(item: ObjectTemplate) -> bool {
    let object = item.object();
    let mut keys = object.entries().iter().map(|entry| entry.key.as_str());
    keys.any(|key| !matches!(key, "apiVersion" | "kind" | "metadata"))
        || !object.labels().is_empty()
        || !object.annotations().is_empty()
}

/// The namespaces of a selector that spells them all out.
fn listed_namespaces(selector: NamespaceSelector<'_>) -> Option<Vec<&Node>> {
    selector.listed().filter(|_| is_by_name(selector))
}
