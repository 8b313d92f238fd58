//! The objects that some sources read or manage, and those that settle a plan's doubts.

use std::collections::{BTreeMap, BTreeSet};

use super::recorder::Recorder;
use super::server::Query;
use crate::api::ocm::api::{CLUSTER_GROUP, POLICY_GROUP, POLICY_V1, POLICY_V1BETA1, PlacementKind};
use crate::api::ocm::binding::named_policies;
use crate::api::ocm::configuration_policy::{ConfigurationPolicy, ObjectTemplate};
use crate::api::ocm::dependency::Awaited;
use crate::api::ocm::policy::Policy;
use crate::api::ocm::selector::hub_selector;
use crate::api::secret;
use crate::fleet::compliance::{PACKAGE_MANIFEST, SecretFields, judge_template, package_of};
use crate::fleet::delivery::{
    self, Managed, ReplicaTemplate, Resolver, Surroundings, cluster_reads, is_unresolved,
};
use crate::fleet::placement::Placing;
use crate::fleet::simulation::{TEMPLATE_KINDS, related_objects, running_configurations};
use crate::fleet::snapshot::{Cluster, Export, Extent, NAMESPACE, Overlay, Snapshot};
use crate::fleet::{Fleet, FleetOptions};
use crate::template::{Lookup, ObjectKind, Outcome, Read};
use crate::work;
use crate::yaml::{Node, Text};

const POLICY: ObjectKind = ObjectKind::new(POLICY_V1, "Policy");

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Hub,
    Cluster,
}

/// Why something is asked for. Each takes more than the one before.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
pub(super) enum Purpose {
    /// Only its status or its schema counts.
    Outline,
    /// A hub template whose result is not known computes a part of its name.
    Guess,
    Whole,
}

/// One object may name another, so more may be needed once more is known.
#[derive(Default)]
pub(super) struct Needs {
    pub queries: BTreeMap<Query, Purpose>,
    /// Groups and kinds of which it matters whether they are served.
    pub kinds: BTreeSet<(Text, Text)>,
    /// The groups and kinds of the objects that policies manage.
    pub managed_kinds: BTreeSet<(Text, Text)>,
    pub secret_fields: SecretFields,
    /// The namespaces that policies label, so that a selector may come to find them.
    labelled: BTreeSet<String>,
}

impl Needs {
    fn add(&mut self, kind: ObjectKind, namespace: &str, name: &str, purpose: Purpose) {
        self.insert(Query::new(kind, namespace, name), purpose);
    }

    pub fn insert(&mut self, query: Query, purpose: Purpose) {
        let known = self.queries.entry(query).or_insert(purpose);
        *known = purpose.max(*known);
    }

    fn add_recorded<T>(&mut self, recorder: Recorder<T>) {
        self.kinds.append(&mut work::lock(&recorder.kinds));
        for query in std::mem::take(&mut *work::lock(&recorder.queries)) {
            self.insert(query, Purpose::Whole);
        }
    }

    /// A run finds the names that are computed, but does not take every way through the text.
    fn add_reads(&mut self, reads: Vec<Read>, guesses: bool) {
        for read in reads {
            let (Some(api_version), Some(kind)) = (&read.api_version, &read.kind) else {
                continue;
            };
            let kind = ObjectKind::new(api_version, kind);
            self.add_named(
                kind,
                read.namespace.as_deref(),
                read.name.as_deref(),
                guesses,
            );
        }
    }

    /// A part that is computed is `None`.
    fn add_named(
        &mut self,
        kind: ObjectKind,
        namespace: Option<&str>,
        name: Option<&str>,
        guesses: bool,
    ) {
        match (namespace, name) {
            (Some(namespace), Some(name)) => self.add(kind, namespace, name, Purpose::Whole),
            _ if guesses => self.add(
                kind,
                namespace.unwrap_or_default(),
                name.unwrap_or_default(),
                Purpose::Guess,
            ),
            _ => {}
        }
    }

    /// What the hub needs for `builds`, where `known` is what has been exported of it so far.
    pub fn of_hub(builds: &[Vec<Node>], known: &Export, clusters: &[Cluster]) -> Self {
        let mut needs = Self::default();
        let [v1, v1beta2] = ["v1", "v1beta2"].map(|version| format!("{CLUSTER_GROUP}/{version}"));
        needs.add(
            ObjectKind::new(&v1, "ManagedCluster"),
            "",
            "",
            Purpose::Whole,
        );
        needs.add(
            ObjectKind::new(&v1beta2, "ManagedClusterSet"),
            "",
            "",
            Purpose::Whole,
        );
        // A change may bring a namespace of its own, so all are asked for first.
        let set_binding = ObjectKind::new(&v1beta2, "ManagedClusterSetBinding");
        needs.add(set_binding, "", "", Purpose::Whole);

        let binding = ObjectKind::new(POLICY_V1, "PlacementBinding");
        let set = ObjectKind::new(POLICY_V1BETA1, "PolicySet");
        let placements = [PlacementKind::Placement, PlacementKind::PlacementRule];
        let mut kinds =
            Vec::from(placements.map(|it| ObjectKind::new(it.api_version(), it.name())));
        kinds.extend([binding, set]);
        let is_placing = |it: &&Node| {
            Policy::of(it).is_some() || kinds.iter().any(|kind| it.is_a(kind.group(), kind.kind))
        };
        let placing = Vec::from_iter(builds.iter().flatten().filter(is_placing));
        kinds.push(set_binding);
        let mut naming = placing.clone();
        for namespace in BTreeSet::from_iter(placing.iter().map(|it| it.namespace())) {
            for &kind in &kinds {
                needs.add(kind, namespace, "", Purpose::Whole);
            }
            for kind in [binding, set] {
                naming.extend(
                    known
                        .list(kind, namespace)
                        .into_iter()
                        .flatten()
                        .map(|it| &it.object),
                );
            }
        }
        for object in naming {
            let own = Policy::of(object).map(Policy::name);
            for name in named_policies(object)
                .into_iter()
                .map(Node::text)
                .chain(own)
            {
                needs.add(POLICY, object.namespace(), name, Purpose::Outline);
            }
        }
        for objects in builds {
            needs.add_hub_templates(objects, known, clusters);
        }
        needs
    }

    /// Every cluster counts, as a change may place a policy on any.
    fn add_hub_templates(&mut self, objects: &[Node], known: &Export, clusters: &[Cluster]) {
        let hub = Overlay::new(objects, known);
        let recorder = Recorder::new(&hub);
        let surroundings = Surroundings {
            hub: &recorder,
            now: None,
            release: None,
            shows_secrets: false,
        };
        let mut policies = Policy::distinct_among(objects);
        policies.retain(|it| !it.is_disabled());
        let reads = work::map(&policies, 2, |&policy| {
            let mut resolver = Resolver::new(policy, surroundings);
            let reads = resolver.hub_reads();
            for cluster in clusters.iter().filter(|_| !reads.is_empty()) {
                resolver.on(cluster, None);
            }
            reads
        });
        self.add_reads(reads.concat(), false);
        self.add_recorded(recorder);
        // The hub is often a managed cluster too.
        let all = objects.iter().filter_map(Policy::of);
        for template in all.flat_map(Policy::templates) {
            self.secret_fields.add(template, None);
        }
    }

    /// What a managed cluster needs. `hub` has an inventory if there is one.
    pub fn of_cluster(
        builds: &[Vec<Node>],
        known: &Export,
        hub: &Snapshot,
        cluster: Option<&Cluster>,
    ) -> Self {
        let mut needs = Self::default();
        let own_namespace = known.cluster_name().unwrap_or_default();
        for kind in TEMPLATE_KINDS {
            needs.add(kind, own_namespace, "", Purpose::Outline);
        }
        needs.secret_fields = SecretFields::of_running(running_configurations(known));
        let policies = builds.iter().flatten().filter_map(Policy::of);
        for policy in policies
            .flat_map(Policy::templates)
            .filter_map(|it| it.as_configuration_policy())
        {
            for object in policy.object_templates().map(|it| it.object()) {
                if object.is_a("", "Namespace") && !object.labels().is_empty() {
                    needs.labelled.insert(object.name().into());
                }
            }
        }
        let (no_hub, mut owners) = (Snapshot::empty(None), BTreeSet::new());
        for objects in builds {
            let bare = Policy::around_each(objects);
            let options = FleetOptions {
                bare: &bare,
                ..FleetOptions::default()
            };
            let fleet = Fleet::with(objects, &no_hub, options);
            let overlay = Overlay::new(objects, hub.hub());
            let surroundings = Surroundings {
                hub: &overlay,
                now: None,
                release: None,
                shows_secrets: false,
            };
            let recorder = Recorder::new(known);
            for (reach, waits) in fleet.policies.iter().zip(&fleet.dependencies.waits) {
                owners.insert(reach.policy.replicated_name());
                if reach.policy.is_disabled() {
                    // What it wrote before it was disabled is still there.
                    for template in reach.policy.templates() {
                        needs.secret_fields.add(template, None);
                    }
                    continue;
                }
                for wait in waits
                    .iter()
                    .flatten()
                    .filter(|it| !it.is_in_sources && it.dependency.is_served())
                {
                    let Some((api_version, kind)) = wait.kind() else {
                        continue;
                    };
                    let kind = ObjectKind::new(api_version, kind);
                    let name = match wait.awaited {
                        Awaited::Policy { namespace, name } => format!("{namespace}.{name}"),
                        Awaited::OnCluster { name, .. } => name.into(),
                        Awaited::Set { .. } => continue,
                    };
                    match kind.group() {
                        POLICY_GROUP => needs.add(kind, own_namespace, &name, Purpose::Outline),
                        _ => needs.add(kind, wait.dependency.namespace(), &name, Purpose::Whole),
                    }
                }
                let mut resolver = Resolver::new(reach.policy, surroundings);
                if !hub.knows_hub {
                    resolver = resolver.without_labels();
                }
                let received = resolver.on_objects(cluster, &recorder);
                for (position, written) in reach.policy.templates().enumerate() {
                    let received = &received[position];
                    judge_template(received, &recorder, surroundings);
                    needs.add_template(
                        &ReplicaTemplate::new(reach.policy, position, Placing::PLAIN, received),
                        known,
                    );
                    needs.secret_fields.add(written, Some(received));
                }
            }
            needs.add_recorded(recorder);
        }
        for (kind, namespace, name) in related_objects(known, &owners).iter().map(|it| {
            (
                ObjectKind::new(&it.api_version, &it.kind),
                &it.namespace,
                &it.name,
            )
        }) {
            needs.add(kind, namespace, name, Purpose::Whole);
        }
        needs
    }

    /// What its text names, whether or not its result is known.
    fn add_template(&mut self, template: &ReplicaTemplate, known: &Export) {
        let guesses = template.received.hub.doubt().is_some();
        self.add_reads(cluster_reads(template.written), guesses);
        if let Outcome::Done(Managed::Operator(fields)) = &template.received.managed
            && !fields["subscription"].any(&Node::is_secret)
        {
            let (namespace, name) = package_of(&fields["subscription"]);
            if !name.is_empty() {
                self.add(PACKAGE_MANIFEST, namespace, name, Purpose::Outline);
            }
        }
        let Some(written) = template.written.as_configuration_policy() else {
            return;
        };
        let namespaces = self.add_selected(ConfigurationPolicy(template.known_parts), known);
        let raw = secret::entries_with_actions_marked(written.raw_templates().text());
        let mut entries = template.entries();
        entries.extend(written.object_templates());
        // An action may give an entry of a raw template the name that its text lacks.
        entries.extend(
            raw.iter()
                .flatten()
                .map(ObjectTemplate)
                .filter(|it| !it.object().name().is_empty()),
        );
        for entry in entries {
            let (object, metadata) = (entry.object(), &entry.object()["metadata"]);
            let (Some(api_version), Some(kind)) =
                (literal(&object["apiVersion"]), literal(&object["kind"]))
            else {
                continue;
            };
            if api_version.is_empty()
                || !object.is_map()
                || metadata.is_secret()
                || metadata.is_string()
            {
                continue;
            }
            let (kind, name) = (
                ObjectKind::new(api_version, kind),
                literal(&metadata["name"]),
            );
            let selected = entry.object_selector().filter(|_| name == Some(""));
            let selected = selected.map(|it| hub_selector(it).ok().map(|it| Extent::name_for(&it)));
            let name = selected.as_ref().map_or(name, Option::as_deref);
            self.managed_kinds
                .insert((kind.group().into(), kind.kind.into()));
            match (known.is_namespaced(kind), literal(&metadata["namespace"])) {
                (Ok(false), _) => self.add_named(kind, Some(""), name, guesses),
                (Ok(true), Some("")) => {
                    for namespace in &namespaces {
                        self.add_named(kind, Some(namespace), name, guesses);
                    }
                }
                (Ok(true), namespace) => {
                    self.add_named(kind, namespace, name, guesses);
                    // An object can be created only in a namespace that exists.
                    self.add_named(NAMESPACE, Some(""), namespace, false);
                }
                (Err(_), _) => {}
            }
        }
    }

    /// The result has the namespaces that a `namespaceSelector` is known to select.
    fn add_selected(&mut self, policy: ConfigurationPolicy, known: &Export) -> Vec<String> {
        let Some(selector) = policy
            .namespace_selector()
            .filter(|_| policy.selects_namespaces())
        else {
            return Vec::new();
        };
        let Some(listed) = selector
            .listed()
            .filter(|it| it.iter().all(|it| literal(it).is_some()))
        else {
            self.add(NAMESPACE, "", "", Purpose::Whole);
            let mut names = match delivery::namespaces(known, selector) {
                Outcome::Done(names) => names,
                _ => Vec::new(),
            };
            let is_admitted = |it: &&String| selector.admits(it) == Ok(true);
            names.extend(self.labelled.iter().filter(is_admitted).cloned());
            return names;
        };
        for namespace in &listed {
            self.add(NAMESPACE, "", namespace.text(), Purpose::Whole);
        }
        listed.iter().map(|it| it.text().into()).collect()
    }
}

/// `None` if a template computes it.
fn literal(part: &Node) -> Option<&str> {
    (!part.is_secret() && !is_unresolved(part)).then(|| part.text())
}
