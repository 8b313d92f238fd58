//! The kinds that some sources read or manage.

use super::recorder::{Kinds, Recorder};
use crate::api::ocm::api::{CLUSTER_GROUP, POLICY_V1, POLICY_V1BETA1, PlacementKind};
use crate::api::ocm::configuration_policy::ConfigurationPolicy;
use crate::api::ocm::policy::Policy;
use crate::fleet::delivery::{Resolver, Surroundings, cluster_reads};
use crate::fleet::snapshot::{Export, Overlay, Snapshot};
use crate::fleet::{Fleet, FleetOptions};
use crate::template::{Lookup, ObjectKind, Read};
use crate::yaml::Node;

#[derive(Clone, Copy, PartialEq)]
pub enum Exported {
    Hub,
    Cluster,
}

/// What some builds need of one side, where `known` is what has been exported of it so far. One
/// object may name the kind of another, so more may be needed once more is known.
pub(super) fn needs(builds: &[&[Node]], side: Exported, known: &Export) -> Kinds {
    let mut all = Kinds::default();
    for (kind, versions) in builds.iter().flat_map(|it| needs_of(it, side, known)) {
        all.entry(kind).or_default().extend(versions);
    }
    all
}

fn needs_of(objects: &[Node], side: Exported, known: &Export) -> Kinds {
    let (snapshot, bare) = (Snapshot::empty(None), Policy::around_each(objects));
    let options = FleetOptions {
        bare: &bare,
        ..FleetOptions::default()
    };
    let fleet = Fleet::with(objects, &snapshot, options);

    let absent = Export::absent();
    let (hub, cluster) = match side {
        Exported::Hub => (known, &absent),
        Exported::Cluster => (&absent, known),
    };
    let hub = Overlay::new(objects, hub);
    let (hub, cluster) = (Recorder::new(&hub), Recorder::new(cluster));
    note_placing_kinds(&hub);
    let surroundings = Surroundings {
        hub: &hub,
        now: None,
        shows_secrets: false,
    };
    for (reach, waits) in fleet.policies.iter().zip(&fleet.dependencies.waits) {
        let policy = reach.policy;
        if policy.is_disabled() {
            continue;
        }
        for wait in waits.iter().flatten() {
            if let Some((api_version, kind)) = wait.kind()
                && !wait.is_in_sources
                && wait.dependency.is_served()
            {
                cluster.note(ObjectKind::new(api_version, kind));
            }
        }
        let resolver = Resolver::new(policy, surroundings);
        resolver.on_any_with(&cluster);
        // A run finds the kinds that are computed, but does not take every way through the text.
        note_reads(resolver.hub_reads(), &hub);
        for template in policy.templates() {
            note_reads(cluster_reads(template), &cluster);
            if let Some(configuration) = template.as_configuration_policy() {
                note_managed(configuration, &cluster);
            }
        }
    }
    match side {
        Exported::Hub => hub.into_kinds(),
        Exported::Cluster => {
            // Selectors choose among them, and an object can be created only in one that exists.
            cluster.note(ObjectKind::new("v1", "Namespace"));
            cluster.into_kinds()
        }
    }
}

fn note_placing_kinds(hub: &Recorder<impl Lookup>) {
    let [v1, v1beta2] = ["v1", "v1beta2"].map(|version| format!("{CLUSTER_GROUP}/{version}"));
    hub.note(ObjectKind::new(&v1, "ManagedCluster"));
    hub.note(ObjectKind::new(&v1beta2, "ManagedClusterSet"));
    hub.note(ObjectKind::new(&v1beta2, "ManagedClusterSetBinding"));
    for kind in [PlacementKind::Placement, PlacementKind::PlacementRule] {
        hub.note(ObjectKind::new(kind.api_version(), kind.name()));
    }
    hub.note(ObjectKind::new(POLICY_V1, "PlacementBinding"));
    hub.note(ObjectKind::new(POLICY_V1BETA1, "PolicySet"));
}

fn note_reads(reads: Vec<Read>, server: &Recorder<impl Lookup>) {
    for read in reads {
        if let (Some(api_version), Some(kind)) = (read.api_version, read.kind) {
            server.note(ObjectKind::new(&api_version, &kind));
        }
    }
}

fn note_managed(configuration: ConfigurationPolicy, cluster: &Recorder<impl Lookup>) {
    for object in configuration.object_templates().map(|entry| entry.object()) {
        cluster.note(ObjectKind::new(object.api_version(), object.object_kind()));
    }
    for definition in configuration
        .raw_templates()
        .text()
        .split("objectDefinition:")
        .skip(1)
    {
        let field = |key| field_in_raw(definition, key).unwrap_or_default();
        cluster.note(ObjectKind::new(field("apiVersion:"), field("kind:")));
    }
}

/// The value of a key in the block mapping that some text starts with. It is no YAML before it has
/// been resolved.
fn field_in_raw<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let is_content = |line: &&str| line.trim_start().starts_with(char::is_alphabetic);
    let mut lines = text.lines().filter(is_content).peekable();
    let first = lines.peek()?;
    let indent = &first[..first.len() - first.trim_start().len()];
    let value = lines.find_map(|line| line.strip_prefix(indent)?.strip_prefix(key))?;
    Some(value.split(" #").next()?.trim().trim_matches(['"', '\'']))
}
