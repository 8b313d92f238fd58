//! What each template waits for, and which policies bring that.
//!
//! This follows `processDependencies` of governance-policy-framework-addon, and the hub's
//! `canonicalizeDependencies`, which replaces a set by its members.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::known::Known;
use super::placement::Name;
use super::reach::PolicyReach;
use crate::api::ocm::api::POLICY_V1;
use crate::api::ocm::dependency::{Awaited, Dependency};
use crate::api::ocm::policy_set::PolicySet;
use crate::yaml::Text;

/// A policy, by its position in the fleet, or one of its templates.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Provider {
    pub policy: usize,
    pub template: Option<usize>,
}

impl Provider {
    /// The positions of its templates, where its policy has `count` of them.
    pub fn positions(self, count: usize) -> std::ops::Range<usize> {
        match self.template {
            Some(position) => position..position + 1,
            None => 0..count,
        }
    }
}

/// One dependency, or one member of a set that is depended on.
#[derive(Clone)]
pub struct Wait<'a> {
    pub awaited: Awaited<'a>,
    pub dependency: Dependency<'a>,
    /// Whether the sources have it for certain, so that its absence from a cluster means something.
    pub is_in_sources: bool,
    /// The policy or the templates that it names, and those of its kind whose names are undetermined.
    pub providers: Vec<Provider>,
}

impl<'a> Wait<'a> {
    /// The `apiVersion` and the kind of the object on the cluster that tells whether it is over.
    /// A set is unknown there, and Gatekeeper's objects report in ways of their own.
    pub fn kind(&self) -> Option<(&'a str, &'a str)> {
        let is_gatekeepers = self.dependency.0.group().ends_with(".gatekeeper.sh");
        match self.awaited {
            Awaited::Policy { .. } => Some((POLICY_V1, "Policy")),
            Awaited::OnCluster { kind, .. } if !is_gatekeepers => {
                Some((self.dependency.api_version().text(), kind))
            }
            _ => None,
        }
    }

    /// Whether a provider's template is what it waits for, where that has this name.
    pub fn is_named(&self, own: Known<&str>) -> Known<bool> {
        match self.awaited {
            Awaited::OnCluster { name, .. } => Ok(own? == name),
            _ => Ok(true),
        }
    }

    /// The add-on takes the absence of a ConstraintTemplate for NonCompliant.
    pub fn is_met_by_absence(&self) -> bool {
        !self.dependency.wants_compliant() && self.awaited.parts().0 == "ConstraintTemplate"
    }

    /// Whether it is certain that no provider puts it on the cluster at `index`.
    pub fn is_absent(&self, policies: &[PolicyReach], index: usize) -> bool {
        self.providers.iter().all(|provider| {
            let reach = &policies[provider.policy];
            let name = |position: usize| reach.templates_on(index)[position].name();
            reach.is_placed(index) == Ok(false)
                || provider
                    .template
                    .is_some_and(|it| self.is_named(name(it)) == Ok(false))
        })
    }

    /// Whether both wait for the same state of the same thing.
    pub fn is_like(&self, other: &Wait<'a>) -> bool {
        self.awaited == other.awaited
            && self.dependency.compliance() == other.dependency.compliance()
    }
}

#[derive(Default)]
pub struct DependencyGraph<'a> {
    /// By policy and template.
    pub waits: Vec<Vec<Vec<Wait<'a>>>>,
    /// By policy, those that wait for it or for one of its templates.
    pub dependants: Vec<Vec<usize>>,
    /// By kind and name, the templates that have that name on some cluster.
    pub(super) named: BTreeMap<(Text, Text), Vec<Provider>>,
    /// By kind, the templates whose name is undetermined on some cluster.
    unnamed: FxHashMap<Text, Vec<Provider>>,
    policies: FxHashMap<Name<'a>, usize>,
    sets: BTreeMap<Name<'a>, PolicySet<'a>>,
}

impl<'a> DependencyGraph<'a> {
    pub(super) fn new(
        policies: &[PolicyReach<'a>],
        positions: &FxHashMap<Name<'a>, usize>,
        sets: BTreeMap<Name<'a>, PolicySet<'a>>,
    ) -> Self {
        let mut graph = Self {
            dependants: vec![Vec::new(); policies.len()],
            policies: positions.clone(),
            sets,
            ..Self::default()
        };
        for (position, reach) in policies.iter().enumerate() {
            graph.add_names(position, reach);
        }
        for (position, reach) in policies.iter().enumerate() {
            let (policy, mut by_template) = (reach.policy, Vec::new());
            for template in policy.templates() {
                let dependencies = policy.own_dependencies().chain(template.dependencies());
                let waits = dependencies.flat_map(|it| graph.waits_of(it, policy.namespace()));
                by_template.push(Vec::from_iter(waits));
            }
            for provider in by_template.iter().flatten().flat_map(|it| &it.providers) {
                let dependants = &mut graph.dependants[provider.policy];
                if dependants.last() != Some(&position) {
                    dependants.push(position);
                }
            }
            graph.waits.push(by_template);
        }
        graph
    }

    fn add_names(&mut self, policy: usize, reach: &PolicyReach) {
        let variants = reach.variants();
        for position in 0..reach.policy.templates().count() {
            let template = Some(position);
            for status in variants.iter().map(|templates| &templates[position]) {
                let kind = status.kind.clone();
                let providers = match &status.name {
                    Ok(name) => self.named.entry((kind, name.clone())).or_default(),
                    Err(_) => self.unnamed.entry(kind).or_default(),
                };
                if providers.last() != Some(&Provider { policy, template }) {
                    providers.push(Provider { policy, template });
                }
            }
        }
    }

    /// A dependency, or one member of the set that it names, with its providers in this graph.
    pub fn wait(&self, dependency: Dependency<'a>, awaited: Awaited<'a>) -> Wait<'a> {
        let mut providers = self.providers(awaited);
        let is_in_sources = !providers.is_empty();
        if let Awaited::OnCluster { kind, .. } = awaited {
            providers.extend(self.unnamed.get(kind).into_iter().flatten());
        }
        Wait {
            awaited,
            dependency,
            is_in_sources,
            providers,
        }
    }

    fn waits_of(&self, dependency: Dependency<'a>, own_namespace: &'a str) -> Vec<Wait<'a>> {
        let wait = |awaited| self.wait(dependency, awaited);
        let awaited = dependency.awaited(own_namespace);
        if let Awaited::Set { namespace, name } = awaited
            && let Some(set) = self.sets.get(&(namespace, name))
            && dependency.is_served()
        {
            let names = set.members().iter().map(|member| member.text());
            return Vec::from_iter(names.map(|name| wait(Awaited::Policy { namespace, name })));
        }
        vec![wait(awaited)]
    }

    fn providers(&self, awaited: Awaited) -> Vec<Provider> {
        match awaited {
            Awaited::Policy { namespace, name } => {
                let (found, template) = (self.policies.get(&(namespace, name)), None);
                Vec::from_iter(found.map(|&policy| Provider { policy, template }))
            }
            Awaited::OnCluster { kind, name } => {
                let found = self.named.get(&(kind.into(), name.into()));
                found.cloned().unwrap_or_default()
            }
            Awaited::Set { .. } => Vec::new(),
        }
    }

    /// Whether anything waits for something that the sources lack.
    pub fn has_unknown(&self) -> bool {
        self.waits
            .iter()
            .flatten()
            .flatten()
            .any(|it| !it.is_in_sources)
    }

    /// Whether the sources have what a dependency names.
    pub fn has(&self, awaited: Awaited) -> bool {
        match awaited {
            Awaited::Set { namespace, name } => self.sets.contains_key(&(namespace, name)),
            _ => !self.providers(awaited).is_empty(),
        }
    }

    /// By policy and template, whether it is applied only while something does not comply.
    /// That holds too for a template that waits for such a one.
    pub fn conditional(&self) -> Vec<Vec<bool>> {
        let mut found = Vec::from_iter(self.waits.iter().map(|it| vec![false; it.len()]));
        let mut next = Vec::from_iter(0..self.waits.len());
        while let Some(policy) = next.pop() {
            for (position, waits) in self.waits[policy].iter().enumerate() {
                let has_one = |it: &Provider| {
                    found[it.policy][it.positions(found[it.policy].len())].contains(&true)
                };
                let is_conditional = |it: &Wait| {
                    !it.dependency.wants_compliant() || it.providers.iter().any(has_one)
                };
                if !found[policy][position] && waits.iter().any(is_conditional) {
                    found[policy][position] = true;
                    next.extend(&self.dependants[policy]);
                }
            }
        }
        found
    }
}
