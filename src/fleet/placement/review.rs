//! What will go wrong once the policies are on their clusters.

use std::collections::BTreeMap;

use super::collision::{Collision, Holder, collisions_among, holders};
use super::preview::Preview;
use super::reach::{Outcome, PolicyReach};
use crate::api::ocm::api::{PlacementKey, name_span};
use crate::api::ocm::dependency::{Awaited, Dependency};
use crate::diagnostic::{Code, Diagnostic, Span};
use crate::fleet::snapshot::{Cluster, check_ids};
use crate::yaml::Text;

/// The findings on the clusters whose indexes are in `view`.
///
/// A message about one policy leaves out its subject, which is in `details.policies`. If it has
/// `details.clusters`, it is worded to be followed by them.
pub fn review(preview: &Preview, view: &[usize]) -> Vec<Diagnostic> {
    let reviewer = Reviewer::new(preview, view);
    let mut findings = invalid_placements(preview);
    for reach in &preview.policies {
        findings.extend(reviewer.no_cluster(reach));
        findings.extend(reviewer.unmet_dependencies(reach));
    }
    let collisions = collisions_among(preview, view).into_iter();
    findings.extend(collisions.map(|collision| reviewer.collision(collision)));
    findings
}

/// The findings on those clusters themselves.
pub fn review_clusters(clusters: &[Cluster], view: &[usize]) -> Vec<Diagnostic> {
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
fn invalid_placements(preview: &Preview) -> Vec<Diagnostic> {
    let mut findings: BTreeMap<&PlacementKey, Diagnostic> = BTreeMap::new();
    for reach in &preview.policies {
        for route in &reach.routes {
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

/// One thing that a policy waits for.
struct Need<'a> {
    description: String,
    /// Where the dependency is written.
    span: Span,
    /// The policies that would bring it to a cluster.
    providers: Vec<&'a PolicyReach<'a>>,
}

struct Reviewer<'a> {
    preview: &'a Preview<'a>,
    view: &'a [usize],
    holders: BTreeMap<(&'a str, &'a str), Vec<Holder<'a>>>,
}

impl<'a> Reviewer<'a> {
    fn new(preview: &'a Preview<'a>, view: &'a [usize]) -> Self {
        Self {
            preview,
            view,
            holders: holders(preview),
        }
    }

    fn clusters_where(&self, test: impl Fn(usize) -> bool) -> Vec<usize> {
        self.view
            .iter()
            .copied()
            .filter(|&index| test(index))
            .collect()
    }

    fn names(&self, indexes: &[usize]) -> Vec<Text> {
        let name = |&index: &usize| self.preview.clusters[index].name.clone();
        indexes.iter().map(name).collect()
    }

    fn no_cluster(&self, reach: &PolicyReach) -> Option<Diagnostic> {
        let is_absent = |&index: &usize| reach.outcomes[index] == Outcome::Absent;
        if !self.view.iter().all(is_absent) {
            return None;
        }
        let why = reach.explain_none(self.preview.clusters, self.view);
        let help = match reach.obstacle {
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

    fn unmet_dependencies(&self, reach: &'a PolicyReach) -> Vec<Diagnostic> {
        let mut needs = Vec::new();
        for dependency in reach.policy.dependencies() {
            needs.extend(self.needs(dependency, reach));
        }
        needs.sort_by(|a, b| a.description.cmp(&b.description));
        needs.dedup_by(|a, b| a.description == b.description);
        needs
            .iter()
            .filter_map(|need| self.unmet(need, reach))
            .collect()
    }

    fn needs(&self, dependency: Dependency<'a>, of: &PolicyReach<'a>) -> Vec<Need<'a>> {
        let span = dependency.name().span.or(name_span(of.policy.0));
        let policy = |namespace: &str, name: &str| Need {
            description: format!("Policy {namespace}/{name}"),
            span,
            providers: Vec::from_iter(self.preview.policy(namespace, name)),
        };
        let template = |kind: &'a str, name: &'a str| {
            let holders = self.holders.get(&(kind, name));
            let providers = holders.into_iter().flatten().map(|holder| holder.reach);
            Need {
                description: format!("{kind} {name}"),
                span,
                providers: providers.collect(),
            }
        };
        match dependency.awaited(of.policy.namespace()) {
            Awaited::Policy { namespace, name } => vec![policy(namespace, name)],
            Awaited::OnCluster { kind, name } => vec![template(kind, name)],
            Awaited::Set { namespace, name } => {
                let Some(set) = self.preview.set(namespace, name) else {
                    return vec![template("PolicySet", name)];
                };
                let members = set.members().iter();
                members.map(|name| policy(namespace, name.text())).collect()
            }
        }
    }

    fn unmet(&self, need: &Need, reach: &PolicyReach) -> Option<Diagnostic> {
        let lacking = self.clusters_where(|index| {
            let is_absent = |provider: &&PolicyReach| provider.outcomes[index] == Outcome::Absent;
            reach.outcomes[index].is_present() && need.providers.iter().all(is_absent)
        });
        if lacking.is_empty() {
            return None;
        }
        let what = &need.description;
        let finding = match need.providers.first() {
            Some(provider) => {
                let message = format!("waits for {what}, which is absent from");
                Code::MissingDependency
                    .at(need.span, message)
                    .related(name_span(provider.policy.0), "what it waits for")
                    .help(
                        "place the dependency on those clusters too, or keep this policy off them",
                    )
            }
            None => {
                let message =
                    format!("waits for {what}, which is not in the sources, and is needed on");
                Code::UnknownDependency
                    .at(need.span, message)
                    .help("check its name, or add the source that has it")
            }
        };
        let finding = finding.on_clusters(self.names(&lacking));
        Some(finding.about_policies(vec![reach.policy.full_name()]))
    }

    fn collision(&self, collision: Collision) -> Diagnostic {
        let [first, second] = collision.spans;
        let template = format!("{} named `{}`", collision.kind, collision.name);
        let message = match &collision.policies[..] {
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
            .about_policies(collision.policies)
    }
}
