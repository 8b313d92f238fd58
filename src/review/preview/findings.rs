//! What will go wrong once the policies are on their clusters.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::api::ocm::api::{PlacementKey, name_span};
use crate::api::ocm::policy::Policy;
use crate::diagnostic::{Code, Diagnostic};
use crate::fleet::dependencies::Wait;
use crate::fleet::snapshot::{Cluster, check_ids};
use crate::fleet::{Collision, Fleet, Mode, PolicyReach};
use crate::yaml::Text;

/// The findings on the clusters whose indexes are in `view`. What a fleet's policies wait for may
/// come from one of `all`, or be one of the `unbuilt` names.
///
/// A message about one policy leaves out its [`subject`]. If it has `details.clusters`, it is worded
/// to be followed by them.
pub fn on_policies<'a>(
    fleet: &Fleet<'a>,
    view: &[usize],
    all: &[Fleet<'a>],
    unbuilt: &FxHashSet<&str>,
) -> Vec<Diagnostic> {
    let reviewer = Reviewer { fleet, view };
    let mut findings = invalid_placements(fleet);
    findings.extend(super::cycle(fleet));
    let exported = fleet.snapshot.inventory.objects.iter();
    let on_hub = LazyCell::new(|| {
        let policies = exported.filter_map(Policy::of);
        FxHashSet::from_iter(policies.map(|it| ("Policy", it.namespace(), it.name())))
    });
    for position in fleet.sorted() {
        let reach = &fleet.policies[position];
        findings.extend(reviewer.no_cluster(reach));
        let mut waits = Vec::from_iter(fleet.dependencies.waits[position].iter().flatten());
        waits.retain(|wait| !wait.is_met_by_absence());
        waits.sort_by_cached_key(|wait| wait.awaited.to_string());
        waits.dedup_by_key(|wait| wait.awaited);
        for wait in waits {
            let mut sources = vec![(fleet, wait.clone())];
            if !wait.is_in_sources {
                let others = all.iter().filter(|it| it.dependencies.has(wait.awaited));
                sources.extend(
                    others.map(|it| (it, it.dependencies.wait(wait.dependency, wait.awaited))),
                );
                let parts = wait.awaited.parts();
                let is_not_followed = match &sources[1..] {
                    [] => unbuilt.contains(parts.2) || on_hub.contains(&parts),
                    // The members of another build's set are not followed.
                    others => others.iter().any(|(_, it)| !it.is_in_sources),
                };
                if is_not_followed {
                    continue;
                }
            }
            findings.extend(reviewer.unmet(&sources, reach));
        }
    }
    findings.extend(
        fleet
            .collisions(view)
            .iter()
            .map(|it| reviewer.collision(it)),
    );
    findings
}

/// The policy that a finding's message is said of. Other messages name their own subject.
pub fn subject(finding: &Diagnostic) -> Option<&str> {
    match finding.code {
        Code::NoCluster
        | Code::MissingDependency
        | Code::UnknownDependency
        | Code::TemplateSyntax
        | Code::TemplateFails
        | Code::TemplateLimit => finding.details.policies.first().map(String::as_str),
        _ => None,
    }
}

pub fn is_followed_by_clusters(finding: &Diagnostic) -> bool {
    matches!(
        finding.code,
        Code::MissingDependency | Code::UnknownDependency | Code::TemplateCollision
    )
}

/// The findings, with those that say the same of different policies together.
pub fn alike(findings: &[Diagnostic]) -> Vec<Vec<&Diagnostic>> {
    let (mut groups, mut positions) = (Vec::<Vec<&Diagnostic>>::new(), FxHashMap::default());
    for finding in findings {
        let key = (&finding.message, &finding.details.clusters);
        let position = *positions.entry(key).or_insert(groups.len());
        match groups.get_mut(position) {
            Some(group) => group.push(finding),
            None => groups.push(vec![finding]),
        }
    }
    groups
}

/// The message of one of the groups that [`alike`] gives, with its subject.
pub fn sentence(group: &[&Diagnostic]) -> String {
    let mut policies = Vec::from_iter(group.iter().filter_map(|finding| subject(finding)));
    policies.dedup();
    let message = &group[0].message;
    match policies[..] {
        [] => message.clone(),
        [policy] => format!("{policy} {message}"),
        _ => format!("each of {} policies {message}", policies.len()),
    }
}

/// The findings on those clusters themselves.
pub fn on_clusters(clusters: &[Cluster], view: &[usize]) -> Vec<Diagnostic> {
    let clusters = view.iter().map(|&index| &clusters[index]);
    let mut findings = Vec::from_iter(not_accepted(clusters.clone()));
    findings.extend(check_ids(clusters));
    findings
}

fn not_accepted<'a>(clusters: impl Iterator<Item = &'a Cluster>) -> Option<Diagnostic> {
    let refused = Vec::from_iter(clusters.filter(|cluster| !cluster.is_accepted));
    let message = "the hub has not accepted these clusters, so they get no policy";
    let finding = Code::NotAccepted
        .at(name_span(&refused.first()?.object), message)
        .help("set `spec.hubAcceptsClient: true` on each ManagedCluster that should get policies");
    Some(finding.on_clusters(refused.iter().map(|cluster| cluster.name.clone()).collect()))
}

/// One finding for each invalid placement, about all the policies that are bound to it.
fn invalid_placements(fleet: &Fleet) -> Vec<Diagnostic> {
    let mut findings: BTreeMap<&PlacementKey, Diagnostic> = BTreeMap::new();
    for reach in fleet.sorted().into_iter().map(|it| &fleet.policies[it]) {
        for route in &reach.routes.all {
            let Some(mistake) = route.schedule.invalidity() else {
                continue;
            };
            let finding = findings
                .entry(&route.placement)
                .or_insert_with(|| selects_nothing(&route.placement, mistake).or_at(route.span));
            finding.details.policies.push(reach.policy.full_name());
            finding.details.policies.dedup();
        }
    }
    findings.into_values().collect()
}

fn selects_nothing(key: &PlacementKey, mistake: &Diagnostic) -> Diagnostic {
    let (kind, namespace, name) = (key.kind.name(), &key.namespace, &key.name);
    let why = &mistake.message;
    Diagnostic {
        message: format!("{kind} {namespace}/{name} selects nothing: {why}"),
        ..mistake.clone()
    }
}

struct Reviewer<'a> {
    fleet: &'a Fleet<'a>,
    view: &'a [usize],
}

impl Reviewer<'_> {
    fn clusters_where(&self, test: impl Fn(usize) -> bool) -> Vec<usize> {
        self.view
            .iter()
            .copied()
            .filter(|&index| test(index))
            .collect()
    }

    fn names(&self, indexes: &[usize]) -> Vec<Text> {
        let name = |&index: &usize| self.fleet.clusters()[index].name.clone();
        indexes.iter().map(name).collect()
    }

    fn no_cluster(&self, reach: &PolicyReach) -> Option<Diagnostic> {
        let is_absent = |&index: &usize| reach.modes[index] == Mode::Absent;
        if !self.view.iter().all(is_absent) {
            return None;
        }
        let why = reach.routes.explain_none(self.view);
        let help = match reach.routes.obstacle {
            Some(obstacle) => obstacle.remedy(),
            None => "`preview --policy NAME` says why each cluster is left out",
        };
        let finding = Code::NoCluster
            .at(
                name_span(reach.policy.0),
                format!("reaches no cluster: {why}"),
            )
            .about_policies(vec![reach.policy.full_name()]);
        Some(finding.help(help))
    }

    /// `sources` has one wait as each fleet that may meet it sees it.
    fn unmet(&self, sources: &[(&Fleet, Wait)], reach: &PolicyReach) -> Option<Diagnostic> {
        let lacking = self.clusters_where(|index| {
            reach.is_placed(index) == Ok(true)
                && sources
                    .iter()
                    .all(|(fleet, wait)| wait.is_absent(&fleet.policies, index))
        });
        let (Fleet { policies, .. }, wait) = sources.last()?;
        if lacking.is_empty() {
            return None;
        }
        let (what, span) = (
            wait.awaited,
            wait.dependency.name().span.or(name_span(reach.policy.0)),
        );
        let finding =
            match wait.providers.first().filter(|_| wait.is_in_sources) {
                Some(provider) => {
                    let message = format!("waits for {what}, which is absent from");
                    Code::MissingDependency
                    .at(span, message)
                    .related(name_span(policies[provider.policy].policy.0), "what it waits for")
                    .help(
                        "place the dependency on those clusters too, or keep this policy off them",
                    )
                }
                None => {
                    let message =
                        format!("waits for {what}, which is not in the sources, and is needed on");
                    Code::UnknownDependency
                        .at(span, message)
                        .help("check its name, or add the source that has it")
                }
            };
        let finding = finding.on_clusters(self.names(&lacking));
        Some(finding.about_policies(vec![reach.policy.full_name()]))
    }

    fn collision(&self, collision: &Collision) -> Diagnostic {
        let [first, second] = collision.spans;
        let template = format!("{} named `{}`", collision.kind, collision.shown_name);
        let name = |&position: &usize| self.fleet.policies[position].policy.full_name();
        let policies = Vec::from_iter(collision.policies.iter().map(name));
        let message = match &policies[..] {
            [only] => format!("{only} has more than one {template}, which collide on"),
            all => format!(
                "{} each have a {template}, which collide on",
                all.join(" and ")
            ),
        };
        Code::TemplateCollision
            .at(second, message)
            .related(first, "another template of that name")
            .help("give each template a name of its own")
            .on_clusters(self.names(&collision.clusters))
            .about_policies(policies)
    }
}
