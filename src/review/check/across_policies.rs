//! Policies that reach no cluster, wait for ever, or take each other's template names.

use rustc_hash::FxHashSet;

use crate::api::ocm::api::name_span;
use crate::api::ocm::binding::{Binding, Subject, named_policies};
use crate::api::ocm::policy::Policy;
use crate::diagnostic::{Code, Diagnostic, Report, Span};
use crate::fleet::placement::Obstacle;
use crate::fleet::{Fleet, PolicyReach};
use crate::project::Build;
use crate::review::preview;
use crate::yaml::Node;

/// What lies beyond one build, as several may go to one hub.
#[derive(Default)]
pub(super) struct Elsewhere<'a> {
    pub fleets: &'a [Fleet<'a>],
    /// The policies that a binding names, itself or through a set, by namespace and name.
    bound: FxHashSet<(&'a str, &'a str)>,
    /// The words in the sources that were not built, any of which may be the name of an object.
    pub unbuilt_words: FxHashSet<&'a str>,
}

/// An object without a namespace, or outside any build, may end up in any.
const ANY: &str = "";

impl<'a> Elsewhere<'a> {
    pub fn new(builds: &'a [Build], fleets: &'a [Fleet<'a>], unbuilt: &[&'a Node]) -> Self {
        let built = builds
            .iter()
            .flat_map(|build| &build.objects)
            .map(|it| (it, it.namespace()));
        let objects = Vec::from_iter(built.chain(unbuilt.iter().map(|it| (*it, ANY))));
        let mut bound_sets = FxHashSet::default();
        for binding in objects.iter().filter_map(|(it, _)| Binding::of(it)) {
            for subject in binding.subjects() {
                if let Subject::Set(name) = subject {
                    bound_sets.insert(name.text());
                }
            }
        }
        let mut all = Self {
            fleets,
            ..Self::default()
        };
        for (object, namespace) in objects {
            if Binding::of(object).is_some() || bound_sets.contains(object.name()) {
                all.bound.extend(
                    named_policies(object)
                        .iter()
                        .map(|name| (namespace, name.text())),
                );
            }
        }
        all.unbuilt_words.extend(unbuilt.iter().map(|it| it.name()));
        all
    }

    fn may_bind(&self, policy: Policy) -> bool {
        let is_bound = |namespace| self.bound.contains(&(namespace, policy.name()));
        is_bound(policy.namespace()) || is_bound(ANY)
    }
}

pub(super) fn check(fleet: &Fleet, elsewhere: &Elsewhere) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    if fleet.snapshot.knows_hub {
        let all = Vec::from_iter(0..fleet.clusters().len());
        found = preview::on_policies(fleet, &all, elsewhere.fleets, &elsewhere.unbuilt_words);
        found.retain(|it| it.code != Code::NoCluster || !is_explained(it, fleet, elsewhere));
    } else {
        found.extend(preview::cycle(fleet));
        found.extend(unbound(fleet, elsewhere));
    }
    for collision in fleet.collisions_on_any() {
        let names = collision.policies.iter();
        let names = Vec::from_iter(names.map(|&it| fleet.policies[it].policy.full_name()));
        let message = format!(
            "{} go to the same clusters, and each have a {} named `{}`",
            names.join(" and "),
            collision.kind,
            collision.shown_name
        );
        let warning = Code::TemplateNameShared
            .at(collision.spans[1], message)
            .related(collision.spans[0], "another template of that name")
            .help("rename one, as a cluster that gets both applies only the first");
        found.push(warning.about_policies(names));
    }
    found
}

/// Whether a policy is meant to reach no cluster, or another finding says why it does not.
fn is_explained(finding: &Diagnostic, fleet: &Fleet, elsewhere: &Elsewhere) -> bool {
    let name = preview::subject(finding).and_then(|name| name.split_once('/'));
    let Some(reach) = name.and_then(|(namespace, name)| fleet.policy(namespace, name)) else {
        return false;
    };
    match reach.routes.obstacle {
        Some(Obstacle::Disabled | Obstacle::Refused) => true,
        Some(Obstacle::Unbound) => reach.routes.all.is_empty() && elsewhere.may_bind(reach.policy),
        Some(Obstacle::InClusterNamespace) => false,
        None => reach
            .routes
            .all
            .iter()
            .all(|it| it.schedule.invalidity().is_some()),
    }
}

/// A build that binds none of its policies leaves that to another, so it has no such finding.
fn unbound(fleet: &Fleet, elsewhere: &Elsewhere) -> Vec<Diagnostic> {
    let is_bound = |reach: &PolicyReach| !reach.routes.all.is_empty();
    if !fleet.policies.iter().any(is_bound) {
        return Vec::new();
    }
    let mut found = Vec::new();
    for reach in &fleet.policies {
        let policy = reach.policy;
        if reach.routes.obstacle.is_none() && !elsewhere.may_bind(policy) {
            let message = "reaches no cluster: no PlacementBinding names it or its set, although \
                           the other policies of its build are bound";
            let warning = Code::NoCluster.at(name_span(policy.0), message);
            let help = "name it in a binding; if something else binds it, allow `no-cluster`";
            found.push(warning.help(help).about_policies(vec![policy.full_name()]));
        }
    }
    found
}

/// Adds the findings as whole sentences, once for all policies of which they say the same.
pub(super) fn report(found: Vec<Diagnostic>, report: &mut Report) {
    let key = |it: &Diagnostic| Some((topic(it.code)?, it.span));
    let said: FxHashSet<(Code, Span)> = report.iter().filter_map(key).collect();
    let mut collisions = FxHashSet::default();
    for group in preview::alike(&found) {
        let mut finding = group[0].clone();
        if let Some(topic) = topic(finding.code) {
            let mut places = finding.details.related.iter().map(|(span, _)| *span);
            let is_said = |span| said.contains(&(topic, span));
            if is_said(finding.span) || (topic == Code::TemplateCollision && places.any(is_said)) {
                continue;
            }
            if finding.code == Code::TemplateCollision {
                collisions.insert(finding.span);
            } else if finding.code == Code::TemplateNameShared && collisions.contains(&finding.span)
            {
                continue;
            }
        }
        finding.message = preview::sentence(&group);
        if preview::is_followed_by_clusters(&finding) {
            finding.message += " these clusters";
        }
        for other in group.iter().skip(1).take(MOST_PLACES) {
            if let Some(policy) = preview::subject(other).filter(|_| other.span != finding.span) {
                finding = finding.related(other.span, format!("{policy} is one of them"));
            }
        }
        report.push(finding);
    }
}

const MOST_PLACES: usize = 5;

/// One code for all that say the same thing if they are at the same place.
fn topic(code: Code) -> Option<Code> {
    match code {
        Code::TemplateCollision | Code::TemplateNameShared | Code::DuplicateName => {
            Some(Code::TemplateCollision)
        }
        Code::MissingDependency
        | Code::UnknownDependency
        | Code::DanglingReference
        | Code::SimilarName
        | Code::WaitsForDisabled => Some(Code::MissingDependency),
        Code::InvalidPlacement => Some(code),
        _ => None,
    }
}
