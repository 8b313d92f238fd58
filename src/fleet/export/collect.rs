//! Asking for objects until the sources need no more.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicUsize;

use super::gathered::Gathered;
use super::keeper::{Asked, Keeper};
use super::needs::{Needs, Purpose, Side};
use super::origin::origin;
use super::server::{Answer, ApiServer, Failure, GroupAndKind, Query};
use super::withholding::without_filled;
use crate::api::kube::names::{is_dns_label, is_subdomain};
use crate::api::kube::object::Identity;
use crate::api::ocm::cluster::ManagedCluster;
use crate::api::ocm::policy::Policy;
use crate::fleet::snapshot::marks::{OUTLINE, has_mark};
use crate::fleet::snapshot::{CRD, Cluster, CoveredKind, Export, Extent, NAMESPACE, Snapshot};
use crate::yaml::{Node, Text};

/// How long a chain of objects is followed, of which each names the next.
const MOST_ROUNDS: usize = 16;

#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// What each build ships, with what it borrows.
    pub builds: &'a [Vec<Node>],
    pub side: Side,
    /// The cluster's name, for one that does not show it.
    pub name: Option<&'a str>,
    /// What a cluster's hub templates go by.
    pub hub: &'a Snapshot,
    /// Groups and kinds that are wanted whole, whether or not the sources need them.
    pub more_kinds: &'a [(Text, Text)],
    pub keeps_secrets: bool,
    pub max_bytes: usize,
}

/// `progress` is told how many kinds each round of requests is about.
pub fn gather(
    request: &Request,
    server: &dyn ApiServer,
    progress: impl Fn(usize),
) -> anyhow::Result<Gathered> {
    let mut gathered = Gathered {
        origin: origin(server, request)?,
        ..Gathered::default()
    };
    let bytes = AtomicUsize::new(0);
    let mut needs = gathered.needs(request);
    for _ in 0..MOST_ROUNDS {
        let kinds_before = gathered.kinds.len();
        let queries = gathered.new_queries(&mut needs, request, server);
        if queries.is_empty() && gathered.kinds.len() == kinds_before {
            break;
        }
        if !queries.is_empty() {
            progress(BTreeSet::from_iter(queries.iter().map(Query::group_and_kind)).len());
        }
        // A namespace that does not exist spares the requests for what would be in it.
        let (namespaces, mut others): (Vec<Query>, Vec<Query>) =
            queries.into_iter().partition(is_of_namespaces);
        gathered.fetch(namespaces, request, server, &bytes)?;
        let missing =
            Vec::from_iter(others.extract_if(.., |it| gathered.lacks_namespace(&it.namespace)));
        gathered.cover(missing);
        gathered.fetch(others, request, server, &bytes)?;
        needs = gathered.needs(request);
        // A name that a template makes of a withheld value would give that value away.
        if !request.keeps_secrets && gathered.withhold_filled(&needs) {
            needs = gathered.needs(request);
        }
    }
    gathered.drop_foreign_templates(request.builds);
    Ok(gathered)
}

fn is_of_namespaces(query: &Query) -> bool {
    query.group.is_empty() && query.kind == NAMESPACE.kind
}

/// Whether a server could have it, which a name that is still a template does not.
fn is_possible(query: &Query) -> bool {
    let is_in_name = |c: char| c.is_ascii_graphic() && !"/%,*{\\=".contains(c);
    (query.namespace.is_empty() || is_dns_label(&query.namespace))
        && (Extent::selector_in(&query.name).is_some()
            || (query.name.chars().all(is_in_name) && query.name.len() <= 253))
        && ![".", ".."].contains(&&*query.name)
}

impl Gathered {
    fn needs(&self, request: &Request) -> Needs {
        let mut known = Export::new("the export", self.objects.values(), self.coverage());
        known.cluster.clone_from(&self.origin.cluster);
        if request.side == Side::Hub {
            let clusters = self
                .objects
                .values()
                .filter_map(ManagedCluster::of)
                .map(Cluster::new);
            return Needs::of_hub(request.builds, &known, &Vec::from_iter(clusters));
        }
        let cluster = self
            .origin
            .cluster
            .as_ref()
            .and_then(|name| match request.hub.knows_hub {
                true => Some(
                    request.hub.clusters()[Cluster::position(request.hub.clusters(), name)?]
                        .clone(),
                ),
                false => Some(Cluster::new(ManagedCluster(&ManagedCluster::named(name)))),
            });
        Needs::of_cluster(request.builds, &known, request.hub, cluster.as_ref())
    }

    /// How a kind is served; `None` if that is not known.
    fn kind(&mut self, key: &GroupAndKind, server: &dyn ApiServer) -> Option<&CoveredKind> {
        let (group, kind) = key;
        let is_plain =
            !kind.is_empty() && kind.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        if is_plain && (group.is_empty() || is_subdomain(group)) && !self.kinds.contains_key(key) {
            match server.kind(group, kind) {
                Ok(served) => _ = self.kinds.insert(key.clone(), served),
                Err(why) => _ = self.not_covered.insert(key.clone(), why),
            }
        }
        self.kinds.get(key)
    }

    /// Those that have not been asked yet, as the server takes them.
    fn new_queries(
        &mut self,
        needs: &mut Needs,
        request: &Request,
        server: &dyn ApiServer,
    ) -> Vec<Query> {
        for key in needs.kinds.iter().chain(&needs.managed_kinds) {
            self.kind(key, server);
        }
        for (group, kind) in std::mem::take(&mut needs.managed_kinds) {
            if let Some(name) = server.definition_name(&group, &kind) {
                needs.insert(Query::new(CRD, "", &name), Purpose::Outline);
            }
        }
        for (group, kind) in request.more_kinds.iter().cloned() {
            let (version, namespace, name) = Default::default();
            needs.insert(
                Query {
                    group,
                    kind,
                    version,
                    namespace,
                    name,
                },
                Purpose::Whole,
            );
        }
        let mut wanted = Vec::from_iter(std::mem::take(&mut needs.queries));
        // What is wider goes first, so that the rest is found in it.
        wanted.sort_by_key(|(it, purpose)| {
            (
                *purpose == Purpose::Outline,
                !it.name.is_empty(),
                !it.namespace.is_empty(),
                it.version.is_empty(),
            )
        });
        let mut queries = BTreeSet::new();
        for (query, purpose) in wanted {
            let Some(query) = self.as_served(query, purpose, request.side, server) else {
                continue;
            };
            if self.failed.contains(&query) {
                continue;
            }
            let Asked { any, whole } = self
                .asked
                .entry((query.group_and_kind(), query.version.clone()))
                .or_default();
            let (namespace, name) = (&query.namespace, &query.name);
            if whole.contains(namespace, name)
                || (purpose == Purpose::Outline && any.contains(namespace, name))
            {
                continue;
            }
            any.insert(namespace, name);
            if purpose != Purpose::Outline {
                whole.insert(namespace, name);
            }
            queries.insert(query);
        }
        Vec::from_iter(queries)
    }

    /// `None` if it is not to be asked.
    fn as_served(
        &mut self,
        mut query: Query,
        purpose: Purpose,
        side: Side,
        server: &dyn ApiServer,
    ) -> Option<Query> {
        let key = query.group_and_kind();
        let kind = self.kind(&key, server)?.clone();
        let versions = kind.versions?;
        let earlier = self
            .asked
            .range((key.clone(), Text::default())..)
            .next()
            .filter(|it| it.0.0 == key);
        match earlier {
            // An inventory holds each object once.
            Some(((_, version), _)) if side == Side::Hub || query.version.is_empty() => {
                query.version.clone_from(version)
            }
            _ if query.version.is_empty() => query.version = versions.first()?.clone(),
            _ => {}
        }
        if kind.namespaced == Some(false) {
            query.namespace.clear();
        } else if purpose == Purpose::Guess && query.namespace.is_empty() && query.name.is_empty() {
            let why = "hub templates compute their names, which `--inventory` lets it follow";
            self.not_covered.insert(key, why.into());
            return None;
        }
        (versions.contains(&query.version) && is_possible(&query)).then_some(query)
    }

    fn fetch(
        &mut self,
        queries: Vec<Query>,
        request: &Request,
        server: &dyn ApiServer,
        bytes: &AtomicUsize,
    ) -> anyhow::Result<()> {
        let keeper = Keeper {
            request,
            asked: &self.asked,
            bytes,
        };
        let mut answers = server.fetch(queries, &keeper)?;
        // An answer may have lacked room only while a larger one was arriving.
        let is_crowded = answers.len() > 1;
        let lacked_room =
            |it: &mut Answer| is_crowded && matches!(it.objects, Err(Failure::TooLarge));
        for answer in Vec::from_iter(answers.extract_if(.., lacked_room)) {
            answers.append(&mut server.fetch(answer.queries, &keeper)?);
        }
        for answer in answers {
            self.add(answer);
        }
        Ok(())
    }

    fn lacks_namespace(&self, name: &Text) -> bool {
        let key: GroupAndKind = ("".into(), NAMESPACE.kind.into());
        let is_covered = self
            .kinds
            .get(&key)
            .is_some_and(|it| it.only.contains("", name));
        let identity = Identity {
            kind: key.1.clone(),
            name: name.clone(),
            namespace: "".into(),
            group: "".into(),
        };
        !name.is_empty()
            && is_covered
            && !self
                .objects
                .contains_key(&(key, identity, NAMESPACE.api_version.into()))
    }

    fn cover(&mut self, queries: Vec<Query>) {
        for query in queries {
            if let Some(kind) = self.kinds.get_mut(&query.group_and_kind()) {
                kind.only.insert(&query.namespace, &query.name);
            }
        }
    }

    fn add(&mut self, Answer { queries, objects }: Answer) {
        let objects = match objects {
            Ok(objects) => objects,
            Err(failure) => {
                self.is_too_large |= matches!(failure, Failure::TooLarge);
                let why = match failure {
                    Failure::Refused(why) => self.last_refusal.insert(why).clone(),
                    Failure::TooLarge => "they would make the export too large".into(),
                };
                for query in queries {
                    self.not_covered
                        .entry(query.group_and_kind())
                        .or_insert(why.clone());
                    if let Some(asked) = self
                        .asked
                        .get_mut(&(query.group_and_kind(), query.version.clone()))
                    {
                        asked.any.remove(&query.namespace, &query.name);
                        asked.whole.remove(&query.namespace, &query.name);
                    }
                    self.failed.insert(query);
                }
                return;
            }
        };
        self.has_answers = true;
        self.cover(queries);
        for object in objects {
            let kind = (object.group().into(), object.object_kind().into());
            self.objects.insert(
                (kind, object.identity(), object.api_version().into()),
                object,
            );
        }
    }

    /// The result tells whether that has left out a value.
    fn withhold_filled(&mut self, needs: &Needs) -> bool {
        let mut has_changed = false;
        for object in self.objects.values_mut() {
            if !has_mark(object, OUTLINE) {
                let rest = without_filled(object, &needs.secret_fields);
                has_changed |= rest != *object;
                *object = rest;
            }
        }
        has_changed
    }

    /// Only the status counts of a Policy that the sources lack, and it may be another team's.
    fn drop_foreign_templates(&mut self, builds: &[Vec<Node>]) {
        let own = builds.iter().flatten().filter_map(Policy::of);
        let own = BTreeSet::from_iter(own.map(Policy::full_name));
        for object in self.objects.values_mut() {
            let is_foreign = Policy::of(object).is_some_and(|it| !own.contains(&it.full_name()));
            if is_foreign && has_mark(object, OUTLINE) && object["spec"].is_map() {
                *object = object.with("spec", object["spec"].without("policy-templates"));
            }
        }
    }
}
