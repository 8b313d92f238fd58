//! Which templates wait for which. Templates are numbered through all the policies, in order.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::api::POLICY_V1;
use super::dependency::{Awaited, Dependency};
use super::policy::Policy;
use super::policy_set::PolicySet;
use crate::yaml::Node;

/// One dependency, or one member of a set that is depended on.
pub struct Wait<'a> {
    pub awaited: Awaited<'a>,
    pub dependency: Dependency<'a>,
    pub target: Target,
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
}

pub enum Target {
    /// The templates of one of the policies.
    Policy(Range<usize>),
    Template(usize),
    /// It is not among the policies, their templates or the sets.
    Elsewhere,
    /// No cluster serves its kind in this version.
    NotServed,
}

pub struct DependencyGraph<'a> {
    /// For each template, what it waits for.
    pub waits: Vec<Vec<Wait<'a>>>,
    /// For each template, those that wait for it or for its policy.
    pub dependants: Vec<Vec<usize>>,
}

/// The PolicySets on a hub, by namespace and name.
pub type Sets<'a> = FxHashMap<(&'a str, &'a str), PolicySet<'a>>;

#[derive(Default)]
struct Index<'a> {
    policies: FxHashMap<(&'a str, &'a str), Range<usize>>,
    /// By kind and name.
    templates: FxHashMap<(&'a str, &'a str), usize>,
}

impl<'a> DependencyGraph<'a> {
    pub fn new(policies: &[Policy<'a>], sets: &Sets<'a>) -> Self {
        let (mut index, mut count) = (Index::default(), 0);
        for policy in policies {
            let first = count;
            for object in policy.templates().map(|template| template.object()) {
                let key = (object.object_kind(), object.name());
                index.templates.insert(key, count);
                count += 1;
            }
            let key = (policy.namespace(), policy.name());
            index.policies.insert(key, first..count);
        }
        let mut graph = Self {
            waits: Vec::with_capacity(count),
            dependants: vec![Vec::new(); count],
        };
        for policy in policies {
            for template in policy.templates() {
                let mut waits = Vec::new();
                for dependency in policy.own_dependencies().chain(template.dependencies()) {
                    waits.extend(index.waits(dependency, policy.namespace(), sets));
                }
                graph.add(waits);
            }
        }
        graph
    }

    fn add(&mut self, waits: Vec<Wait<'a>>) {
        for wait in &waits {
            let awaited = match &wait.target {
                Target::Policy(templates) => templates.clone(),
                Target::Template(template) => *template..template + 1,
                Target::Elsewhere | Target::NotServed => continue,
            };
            for template in awaited {
                self.dependants[template].push(self.waits.len());
            }
        }
        self.waits.push(waits);
    }

    /// For each template, whether it is applied only while something does not comply, be that
    /// through other templates.
    pub fn conditional(&self) -> Vec<bool> {
        let mut is_conditional = vec![false; self.waits.len()];
        let mut next = Vec::new();
        for (template, waits) in self.waits.iter().enumerate() {
            if !waits.iter().all(|wait| wait.dependency.wants_compliant()) {
                next.push(template);
            }
        }
        while let Some(template) = next.pop() {
            if !is_conditional[template] {
                is_conditional[template] = true;
                next.extend(&self.dependants[template]);
            }
        }
        is_conditional
    }
}

impl<'a> Index<'a> {
    fn waits(&self, dependency: Dependency<'a>, own: &'a str, sets: &Sets<'a>) -> Vec<Wait<'a>> {
        let awaited = dependency.awaited(own);
        let wait = |awaited, target| Wait {
            awaited,
            dependency,
            target,
        };
        let on_policy = |namespace, name| {
            let found = self.policies.get(&(namespace, name)).cloned();
            let target = found.map_or(Target::Elsewhere, Target::Policy);
            wait(Awaited::Policy { namespace, name }, target)
        };
        if !dependency.is_served() {
            return vec![wait(awaited, Target::NotServed)];
        }
        match awaited {
            Awaited::Policy { namespace, name } => vec![on_policy(namespace, name)],
            Awaited::Set { namespace, name } => match sets.get(&(namespace, name)) {
                Some(set) => {
                    let members = set.members().iter();
                    Vec::from_iter(members.map(|member| on_policy(namespace, member.text())))
                }
                None => vec![wait(awaited, Target::Elsewhere)],
            },
            Awaited::OnCluster { kind, name } => {
                let found = self.templates.get(&(kind, name)).copied();
                let target = found.map_or(Target::Elsewhere, Target::Template);
                vec![wait(awaited, target)]
            }
        }
    }
}

/// The sets among some objects. Of two with one name, the later counts.
pub fn sets_among<'a>(objects: impl IntoIterator<Item = &'a Node>) -> Sets<'a> {
    let sets = objects.into_iter().filter_map(PolicySet::of);
    sets.map(|set| ((set.0.namespace(), set.0.name()), set))
        .collect()
}
