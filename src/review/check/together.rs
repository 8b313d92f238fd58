//! Policies that reach no cluster, wait for ever, or take each other's template names.

use rustc_hash::FxHashSet;

use crate::api::ocm::api::name_span;
use crate::api::ocm::binding::named_policies;
use crate::api::ocm::dependency::{Awaited, Edge, cycle_error};
use crate::api::ocm::policy::Policy;
use crate::diagnostic::{Code, Diagnostic, Report, Span};
use crate::fleet::placement::Obstacle;
use crate::fleet::{Fleet, PolicyReach};
use crate::project::Build;
use crate::review::preview;
use crate::yaml::Node;

/// What all builds have between them, as several may go to one hub.
#[derive(Default)]
pub(super) struct Elsewhere<'a> {
    /// The policies that a binding or a set names, by namespace and name.
    named_policies: FxHashSet<(&'a str, &'a str)>,
    /// By kind, namespace and name. A template has no namespace.
    shipped: FxHashSet<(&'a str, &'a str, &'a str)>,
}

/// An object without a namespace, or outside any build, may end up in any.
const ANY: &str = "";

impl<'a> Elsewhere<'a> {
    pub fn new(builds: &'a [Build], unbuilt: &[&'a Node]) -> Self {
        let mut all = Self::default();
        for object in builds.iter().flat_map(|build| &build.objects) {
            all.add(object, object.namespace());
        }
        for object in unbuilt {
            all.add(object, ANY);
        }
        all
    }

    fn add(&mut self, object: &'a Node, namespace: &'a str) {
        for name in named_policies(object) {
            self.named_policies.insert((namespace, name.text()));
        }
        self.shipped
            .insert((object.object_kind(), namespace, object.name()));
        for template in Policy::of(object).into_iter().flat_map(Policy::templates) {
            self.shipped.insert((
                template.object().object_kind(),
                ANY,
                template.object().name(),
            ));
        }
    }

    fn may_bind(&self, policy: Policy) -> bool {
        let is_named = |namespace| self.named_policies.contains(&(namespace, policy.name()));
        is_named(policy.namespace()) || is_named(ANY)
    }

    fn may_ship(&self, awaited: Awaited) -> bool {
        let (kind, namespace, name) = awaited.parts();
        [namespace, ANY]
            .iter()
            .any(|it| self.shipped.contains(&(kind, it, name)))
    }
}

pub(super) fn check(fleet: &Fleet, elsewhere: &Elsewhere) -> Vec<Diagnostic> {
    let mut found = Vec::from_iter(cycle(fleet));
    if fleet.snapshot.knows_hub {
        let all = Vec::from_iter(0..fleet.clusters().len());
        found.extend(preview::on_policies(fleet, &all, &|it| {
            elsewhere.may_ship(it)
        }));
        found.retain(|it| it.code != Code::NoCluster || !is_explained(it, fleet, elsewhere));
    } else {
        found.extend(unbound(fleet, elsewhere));
    }
    for collision in fleet.collisions_on_any() {
        let names = collision.policies.iter();
        let names = Vec::from_iter(names.map(|&it| fleet.policies[it].policy.full_name()));
        let message = format!(
            "{} share a placement, and each have a {} named `{}`",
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
            let message = "reaches no cluster: no PlacementBinding or PolicySet names it, although \
                           the other policies of its build are bound";
            let warning = Code::NoCluster.at(name_span(policy.0), message);
            let help = "name it in a binding; if something else binds it, allow `no-cluster`";
            found.push(warning.help(help).about_policies(vec![policy.full_name()]));
        }
    }
    found
}

/// A cycle of templates that each wait for the next to be Compliant. Generation has refused one
/// among the policies of one generator.
fn cycle(fleet: &Fleet) -> Option<Diagnostic> {
    let (mut first_numbers, mut templates) = (Vec::new(), Vec::new());
    for (reach, waits) in fleet.policies.iter().zip(&fleet.dependencies.waits) {
        first_numbers.push(templates.len());
        templates.extend(
            reach
                .policy
                .templates()
                .zip(waits)
                .map(|it| (reach.policy, it)),
        );
    }
    let mut edges = Vec::new();
    for (policy, (_, waits)) in &templates {
        let mut own = Vec::new();
        for wait in waits.iter().filter(|it| it.dependency.wants_compliant()) {
            // Of several providers, another may be the one on the cluster.
            let ([provider], true) = (
                &wait.providers[..],
                wait.is_in_sources && !policy.is_disabled(),
            ) else {
                continue;
            };
            let awaited = fleet.policies[provider.policy].policy;
            let span = wait.dependency.name().span.or(name_span(policy.0));
            for position in provider.positions(awaited.templates().count()) {
                if provider.template.is_some() || !awaited.template(position).ignores_pending() {
                    let to = first_numbers[provider.policy] + position;
                    own.push(Edge { to, span });
                }
            }
        }
        edges.push(own);
    }
    cycle_error(&edges, |number| {
        let (policy, (template, _)) = templates[number];
        match policy.templates().count() {
            1 => policy.name().into(),
            _ => format!("{} (template {})", policy.name(), template.object().name()),
        }
    })
}

/// Adds the findings as whole sentences, once for all policies of which they say the same.
pub(super) fn report(found: Vec<Diagnostic>, report: &mut Report) {
    let key = |it: &Diagnostic| Some((topic(it.code)?, it.span));
    let mut said: FxHashSet<(Code, Span)> = report.iter().filter_map(key).collect();
    for group in preview::alike(&found) {
        let mut finding = group[0].clone();
        if let Some(topic) = topic(finding.code) {
            let mut places = finding.details.related.iter().map(|(span, _)| *span);
            let is_said = |span| said.contains(&(topic, span));
            if is_said(finding.span) || (topic == Code::TemplateCollision && places.any(is_said)) {
                continue;
            }
            said.insert((topic, finding.span));
        }
        finding.message = preview::sentence(&group);
        if preview::is_followed_by_clusters(&finding) {
            finding.message += " these clusters";
        }
        for other in group.iter().skip(1).take(MOST_PLACES) {
            if let Some(policy) = preview::subject(other) {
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
