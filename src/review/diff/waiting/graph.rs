//! What each template waits for, and which policies bring that.

use rustc_hash::FxHashMap;

use crate::api::ocm::dependency::{Awaited, Dependency};
use crate::api::ocm::policy::Policy;
use crate::review::diff::side::{AFTER, BEFORE};
use crate::review::diff::situation::{FleetChange, PolicyVersions};

/// A policy, by its position among all, or one of its templates.
#[derive(Clone, Copy)]
pub struct Provider {
    pub policy: usize,
    pub template: Option<usize>,
}

/// One thing that a template waits for.
pub struct Need<'a> {
    pub what: String,
    pub compliance: &'a str,
    pub is_served: bool,
    /// Whether the sources have it on either side, so that its absence means something.
    pub is_known: bool,
    pub providers: Vec<Provider>,
}

impl Need<'_> {
    pub fn is_like(&self, other: &Need) -> bool {
        self.what == other.what && self.compliance == other.compliance
    }
}

/// The dependencies among the policies of one side.
pub struct Graph<'a> {
    /// By policy and template.
    pub needs: Vec<Vec<Vec<Need<'a>>>>,
    /// By policy, those that wait for it or for one of its templates.
    pub dependants: Vec<Vec<usize>>,
}

/// The templates of each kind and name, on each side.
type Holders<'a> = FxHashMap<(&'a str, &'a str), [Vec<Provider>; 2]>;

/// The graph of each side.
pub fn graphs<'a>(all: &[PolicyVersions<'a>], fleet: &FleetChange<'a>) -> [Graph<'a>; 2] {
    let mut holders = Holders::default();
    for (policy, versions) in all.iter().enumerate() {
        for side in [BEFORE, AFTER] {
            let templates = versions
                .policy(side)
                .into_iter()
                .flat_map(|it| it.templates());
            for (position, template) in templates.enumerate() {
                let key = (template.object().object_kind(), template.object().name());
                let template = Some(position);
                holders.entry(key).or_default()[side].push(Provider { policy, template });
            }
        }
    }
    [BEFORE, AFTER].map(|side| {
        Graph::new(&Finder {
            side,
            all,
            holders: &holders,
            fleet,
        })
    })
}

impl<'a> Graph<'a> {
    fn new(finder: &Finder<'_, 'a>) -> Self {
        let mut graph = Self {
            needs: Vec::new(),
            dependants: vec![Vec::new(); finder.all.len()],
        };
        for (index, versions) in finder.all.iter().enumerate() {
            let policy = versions.policy(finder.side);
            let needs = policy.map_or_else(Vec::new, |policy| finder.needs_by_template(policy));
            for provider in needs.iter().flatten().flat_map(|need| &need.providers) {
                let dependants = &mut graph.dependants[provider.policy];
                if dependants.last() != Some(&index) {
                    dependants.push(index);
                }
            }
            graph.needs.push(needs);
        }
        graph
    }

    pub fn waits(&self, policy: usize) -> bool {
        self.needs[policy].iter().any(|needs| !needs.is_empty())
    }
}

/// Finds what dependencies name.
struct Finder<'f, 'a> {
    side: usize,
    all: &'f [PolicyVersions<'a>],
    holders: &'f Holders<'a>,
    fleet: &'f FleetChange<'a>,
}

impl<'a> Finder<'_, 'a> {
    fn needs_by_template(&self, policy: Policy<'a>) -> Vec<Vec<Need<'a>>> {
        let mut by_template = Vec::new();
        for template in policy.templates() {
            let dependencies = policy.own_dependencies().chain(template.dependencies());
            let needs = dependencies.flat_map(|it| self.needs(it, policy.namespace()));
            by_template.push(needs.collect());
        }
        by_template
    }

    fn needs(&self, dependency: Dependency<'a>, own_namespace: &'a str) -> Vec<Need<'a>> {
        let need = |what, providers: Option<Vec<Provider>>| Need {
            what,
            compliance: dependency.compliance(),
            is_served: dependency.is_served(),
            is_known: providers.is_some(),
            providers: providers.unwrap_or_default(),
        };
        let policy = |namespace: &str, name: &str| {
            let found = self
                .all
                .binary_search_by_key(&(namespace, name), |it| (it.namespace, it.name));
            let provider = |policy| {
                vec![Provider {
                    policy,
                    template: None,
                }]
            };
            need(
                format!("Policy {namespace}/{name}"),
                found.ok().map(provider),
            )
        };
        match dependency.awaited(own_namespace) {
            Awaited::Policy { namespace, name } => vec![policy(namespace, name)],
            Awaited::OnCluster { kind, name } => {
                let holders = self.holders.get(&(kind, name));
                let providers = holders.map(|sides| sides[self.side].clone());
                vec![need(format!("{kind} {name}"), providers)]
            }
            Awaited::Set { namespace, name } => {
                let sets = self.fleet.sides.map(|it| it.preview.set(namespace, name));
                let Some(set) = sets[self.side] else {
                    let is_removed = sets.iter().any(Option::is_some);
                    let what = format!("PolicySet {namespace}/{name}");
                    return vec![need(what, is_removed.then(Vec::new))];
                };
                let members = set.members().iter();
                members.map(|name| policy(namespace, name.text())).collect()
            }
        }
    }
}
