//! Which build of the old version of a repository goes with which of the new one.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::api::compare::as_applied;
use crate::api::kube::object::Identity;
use crate::api::ocm::policy::Policy;
use crate::diagnostic::Report;
use crate::files::name_of;
use crate::fleet::check_namespaces;
use crate::project::Supplier;
use crate::yaml::{Node, Text};

/// One build on one side.
pub struct BuildVersion {
    /// `None` if it fails.
    pub objects: Option<Vec<Node>>,
    pub report: Report,
    /// The hubs that the settings put it on.
    pub hubs: Vec<Text>,
    /// The paths of the other side's builds that it takes in as parts.
    pub parts: Vec<PathBuf>,
    /// Whether the other side has a file or a kustomization at its path.
    pub is_on_other_side: bool,
}

/// By their paths from the top of the repository.
pub type Builds = BTreeMap<PathBuf, BuildVersion>;

/// All that a plan is made of.
#[derive(Default)]
pub struct Change {
    pub builds: Vec<BuildChange>,
    /// Both versions of the objects in the files that differ, but that no build reads or can build.
    pub strays: Vec<Node>,
    /// What could not be compared, in whole sentences.
    pub doubts: Vec<String>,
    /// The builds that fail in both versions, and none of whose files differs.
    pub broken_builds: Vec<String>,
    /// The errors of the other builds that fail now. They are not among `builds`.
    pub failures: Report,
    /// What each root ships, before and after, whether or not it has policies.
    pub suppliers: [Vec<Supplier>; 2],
    pub is_of_repository: bool,
}

impl Change {
    /// Two versions of one build, either of which may be the hub's copy.
    pub fn between(old: &[Node], new: &[Node]) -> Self {
        let [old, new] = [old, new].map(|objects| Vec::from_iter(objects.iter().map(as_applied)));
        let alone = |objects: &Vec<Node>| Supplier {
            path: PathBuf::new(),
            hubs: Vec::new(),
            objects: objects.clone(),
            is_built: true,
        };
        Self {
            suppliers: [&old, &new].map(|objects| vec![alone(objects)]),
            builds: vec![BuildChange {
                name: String::new(),
                hubs: Vec::new(),
                old: Some(old),
                new,
            }],
            ..Self::default()
        }
    }

    /// Leaves out the builds whose bindings name no certain policies, which an inventory needs.
    pub fn require_namespaces(&mut self) {
        self.builds.retain_mut(|build| {
            let errors_in = |objects| Report::gather(|it| check_namespaces(objects, it)).1;
            let errors = errors_in(&build.new);
            if !errors.has_errors() {
                if errors_in(build.old.as_deref().unwrap_or_default()).has_errors() {
                    build.old = None;
                }
                return true;
            }
            if build.old.as_ref() == Some(&build.new) && !build.name.is_empty() {
                self.broken_builds.push(build.name.clone());
            } else {
                self.doubts.push(not_built(&build.name));
                self.failures.append(errors);
            }
            false
        });
    }
}

fn not_built(name: &str) -> String {
    format!("`{name}` has errors, so what it changes is not known.")
}

/// What one hub gets before and after.
pub struct BuildChange {
    /// Empty if there is only one build.
    pub name: String,
    pub hubs: Vec<Text>,
    /// `None` if the old version cannot be built.
    pub old: Option<Vec<Node>>,
    pub new: Vec<Node>,
}

impl BuildChange {
    fn add_old(&mut self, objects: Option<Vec<Node>>) {
        self.old = self.old.take().zip(objects).map(|(a, b)| [a, b].concat());
    }
}

/// Pairs the builds, and gives a sentence for each that is left out.
///
/// Builds go together if they have one path, if the new one has taken the old one in, or if the
/// old one's path is gone and they share a policy.
pub fn pair_builds(mut old: Builds, new: Builds) -> (Vec<BuildChange>, Vec<String>) {
    let former_parts = FxHashSet::from_iter(old.values().flat_map(|it| it.parts.clone()));
    let only_old = Vec::from_iter(old.keys().filter(|it| !new.contains_key(*it)).cloned());
    let (mut changes, mut fresh, mut doubts) = (Vec::new(), Vec::new(), Vec::new());
    let has_failures = new.values().any(|it| it.objects.is_none());
    let mut taken_in = Vec::new();
    for (path, build) in new {
        let earlier = old.remove(&path);
        let Some(objects) = build.objects else {
            doubts.push(not_built(&name_of(&path)));
            taken_in.extend(build.parts);
            continue;
        };
        if earlier.is_none() && former_parts.contains(&path) {
            doubts.push(format!(
                "`{}` is no longer part of another build, and counts as not applied. If something \
                 applies it by itself, its policies stay.",
                name_of(&path)
            ));
            continue;
        }
        let list = if earlier.is_some() {
            &mut changes
        } else {
            &mut fresh
        };
        let mut change = BuildChange {
            name: name_of(&path),
            old: earlier.map_or(Some(Vec::new()), |it| it.objects),
            hubs: build.hubs,
            new: objects,
        };
        for part in build.parts.into_iter().filter(|it| only_old.contains(it)) {
            change.add_old(old[&part].objects.clone());
            taken_in.push(part);
        }
        list.push(change);
    }
    for (path, build) in old.into_iter().filter(|(path, _)| !taken_in.contains(path)) {
        if has_failures {
            let name = name_of(&path);
            doubts.push(format!(
                "`{name}` is gone, unless a build with errors has taken it in."
            ));
            continue;
        }
        let may_have_moved = build.objects.is_some() && !build.is_on_other_side;
        let list = if may_have_moved {
            &mut fresh
        } else {
            &mut changes
        };
        list.push(BuildChange {
            name: name_of(&path),
            hubs: build.hubs,
            old: build.objects,
            new: Vec::new(),
        });
    }
    changes.extend(join_moved(fresh));
    changes.sort_by(|a, b| a.name.cmp(&b.name));
    if let [only] = &mut changes[..]
        && !has_failures
    {
        only.name.clear();
    }
    (changes, doubts)
}

/// Joins builds wherever one has lost a policy that another has gained.
fn join_moved(builds: Vec<BuildChange>) -> Vec<BuildChange> {
    let mut joined: Vec<Option<BuildChange>> = Vec::new();
    let mut holders: FxHashMap<Identity, Vec<usize>> = FxHashMap::default();
    for mut build in builds {
        let earlier = policies(&build)
            .into_iter()
            .filter_map(|it| holders.get(&it));
        for &position in earlier.flatten() {
            if let Some(other) = joined[position].take_if(|other| can_join(other, &build)) {
                build.add_old(other.old);
                build.new.extend(other.new);
                build.name = other.name;
            }
        }
        for policy in policies(&build) {
            holders.entry(policy).or_default().push(joined.len());
        }
        joined.push(Some(build));
    }
    joined.into_iter().flatten().collect()
}

fn policies(build: &BuildChange) -> Vec<Identity> {
    let objects = build.old.iter().flatten().chain(&build.new);
    let policies = objects.filter(|object| Policy::of(object).is_some());
    policies.map(Node::identity).collect()
}

/// Two that have one policy on the same side are for different hubs.
fn can_join(a: &BuildChange, b: &BuildChange) -> bool {
    let are_apart = |a: &[Node], b: &[Node]| {
        let known = FxHashSet::from_iter(a.iter().filter_map(Policy::of).map(|it| it.0.identity()));
        !b.iter().any(|object| known.contains(&object.identity()))
    };
    let [a_old, b_old] = [a, b].map(|build| build.old.as_deref().unwrap_or_default());
    are_apart(a_old, b_old) && are_apart(&a.new, &b.new)
}
