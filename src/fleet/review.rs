//! What will go wrong once the policies are on their clusters.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::identity;
use super::propagate::{Outcome, PolicyReach, Preview};
use crate::yaml::{Node, Text};

/// A finding of a preview.
#[derive(Serialize)]
pub struct Concern {
    pub kind: &'static str,
    pub policy: Option<String>,
    pub message: String,
    pub clusters: Vec<Text>,
}

/// The findings on the clusters whose indexes are in `view`.
pub fn review(preview: &Preview, view: &[usize]) -> Vec<Concern> {
    let mut reviewer = Reviewer {
        preview,
        view,
        providers: BTreeMap::new(),
        concerns: Vec::new(),
    };
    for policy in &preview.policies {
        for template in policy.templates() {
            reviewer
                .providers
                .entry((template.object_kind(), template.name()))
                .or_default()
                .push(policy);
        }
    }
    let routes = preview.policies.iter().flat_map(|policy| &policy.routes);
    let invalid: BTreeSet<_> = routes
        .filter_map(|route| Some((&route.placement, route.schedule.invalidity()?)))
        .collect();
    for (key, why) in invalid {
        let message = format!(
            "{} {}/{} selects nothing: {why}",
            key.kind.name(),
            key.namespace,
            key.name
        );
        reviewer.concerns.push(Concern {
            kind: "invalid-placement",
            policy: None,
            message,
            clusters: Vec::new(),
        });
    }
    for policy in &preview.policies {
        reviewer.check_reach(policy);
        reviewer.check_dependencies(policy);
    }
    reviewer.check_template_names();
    reviewer.concerns.extend(identity::concerns(
        view.iter().map(|&index| &preview.clusters[index]),
    ));
    reviewer.concerns
}

struct Reviewer<'a> {
    preview: &'a Preview<'a>,
    view: &'a [usize],
    /// The policies that hold a template of each kind and name.
    providers: BTreeMap<(&'a str, &'a str), Vec<&'a PolicyReach<'a>>>,
    concerns: Vec<Concern>,
}

impl<'a> Reviewer<'a> {
    fn clusters_where(&self, test: impl Fn(usize) -> bool) -> Vec<Text> {
        self.view
            .iter()
            .filter(|&&index| test(index))
            .map(|&index| self.preview.clusters[index].name.clone())
            .collect()
    }

    fn check_reach(&mut self, policy: &PolicyReach) {
        if self
            .view
            .iter()
            .any(|&index| policy.outcomes[index] != Outcome::Absent)
        {
            return;
        }
        let clusters = self.preview.clusters;
        let why = policy
            .obstacle(clusters)
            .map(String::from)
            .unwrap_or_else(|| {
                let routes = policy.routes.iter().filter(|route| route.places);
                let reason = |route: &super::propagate::Route| match self
                    .view
                    .iter()
                    .any(|&index| route.schedule.verdicts[index] == super::Verdict::In)
                {
                    true => format!(
                        "{}: its policy set excludes every cluster that is selected",
                        route.placement
                    ),
                    false => format!(
                        "{}: {}",
                        route.placement,
                        route.schedule.explain_none(clusters, self.view)
                    ),
                };
                routes.map(reason).collect::<Vec<_>>().join("; ")
            });
        self.concerns.push(Concern {
            kind: "no-cluster",
            policy: Some(policy.full_name()),
            message: format!("reaches no cluster: {why}"),
            clusters: Vec::new(),
        });
    }

    fn check_dependencies(&mut self, policy: &'a PolicyReach) {
        let spec = &policy.object["spec"];
        let extra = spec["policy-templates"]
            .items()
            .iter()
            .flat_map(|template| template["extraDependencies"].items());
        let needs: BTreeMap<_, _> = spec["dependencies"]
            .items()
            .iter()
            .chain(extra)
            .flat_map(|dependency| self.needs(dependency, policy))
            .collect();
        for (what, providers) in needs {
            let is_missing = |index: usize| {
                providers
                    .iter()
                    .all(|provider| provider.outcomes[index] == Outcome::Absent)
            };
            let clusters = self
                .clusters_where(|index| policy.outcomes[index].is_present() && is_missing(index));
            let (kind, state) = match providers.is_empty() {
                true => (
                    "unknown-dependency",
                    "is not in the sources, and is needed on",
                ),
                false => ("missing-dependency", "is absent from"),
            };
            if !clusters.is_empty() {
                self.concerns.push(Concern {
                    kind,
                    policy: Some(policy.full_name()),
                    message: format!("waits for {what}, which {state}"),
                    clusters,
                });
            }
        }
    }

    /// Each thing that a dependency waits for, with the policies that would bring it to a cluster.
    fn needs(
        &self,
        dependency: &'a Node,
        of: &'a PolicyReach,
    ) -> Vec<(String, Vec<&'a PolicyReach<'a>>)> {
        let (kind, name) = (dependency.object_kind(), dependency["name"].text());
        let written =
            Some(dependency["namespace"].text()).filter(|namespace| !namespace.is_empty());
        let namespace = written.unwrap_or(of.object.namespace());
        let policy = |namespace: &str, name: &str| {
            (
                format!("Policy {namespace}/{name}"),
                Vec::from_iter(self.preview.policy(namespace, name)),
            )
        };
        match (
            kind,
            name.split_once('.').filter(|_| written.is_none()),
            self.preview.sets.get(&(namespace, name)),
        ) {
            ("Policy", Some((namespace, name)), _) => vec![policy(namespace, name)],
            ("Policy", None, _) => vec![policy(namespace, name)],
            ("PolicySet", _, Some(set)) => set["spec"]["policies"]
                .items()
                .iter()
                .map(|member| policy(namespace, member.text()))
                .collect(),
            _ => vec![(
                format!("{kind} {name}"),
                self.providers
                    .get(&(kind, name))
                    .cloned()
                    .unwrap_or_default(),
            )],
        }
    }

    fn check_template_names(&mut self) {
        for ((kind, name), holders) in self
            .providers
            .iter()
            .filter(|(_, holders)| holders.len() > 1)
        {
            let is_there = |policy: &PolicyReach, index: usize| policy.outcomes[index].is_present();
            let clashes: Vec<bool> = (0..self.preview.clusters.len())
                .map(|index| {
                    holders
                        .iter()
                        .filter(|policy| is_there(policy, index))
                        .count()
                        > 1
                })
                .collect();
            let involved = holders.iter().filter(|policy| {
                self.view
                    .iter()
                    .any(|&index| clashes[index] && is_there(policy, index))
            });
            let involved: Vec<String> = involved.map(|policy| policy.full_name()).collect();
            if !involved.is_empty() {
                let message = format!(
                    "{} each have a {kind} named `{name}`, which collide on",
                    involved.join(" and ")
                );
                self.concerns.push(Concern {
                    kind: "template-collision",
                    policy: None,
                    message,
                    clusters: self.clusters_where(|index| clashes[index]),
                });
            }
        }
    }
}
