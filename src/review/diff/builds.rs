//! Which build of the old version of a repository goes with which of the new one.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use super::not_compared::name_of;
use crate::api::kube::object::Identity;
use crate::api::ocm::policy::Policy;
use crate::diagnostic::Report;
use crate::yaml::Node;

/// One build on one side.
pub struct BuildVersion {
    /// `None` if it fails.
    pub objects: Option<Vec<Node>>,
    pub report: Report,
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
    /// Both versions of the objects in the files that differ, but that no build reads.
    pub strays: Vec<Node>,
    /// What could not be compared, in whole sentences.
    pub doubts: Vec<String>,
    /// The builds that fail in both versions, and none of whose files differs.
    pub broken_builds: Vec<String>,
}

/// What one hub gets before and after.
pub struct BuildChange {
    /// Empty if there is only one build.
    pub name: String,
    /// `None` if the old version cannot be built.
    pub old: Option<Vec<Node>>,
    pub new: Vec<Node>,
}

impl BuildChange {
    pub fn unnamed(old: Vec<Node>, new: Vec<Node>) -> Self {
        Self {
            name: String::new(),
            old: Some(old),
            new,
        }
    }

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
    let mut taken_in = Vec::new();
    for (path, build) in new {
        let earlier = old.remove(&path);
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
            new: build.objects.unwrap_or_default(),
        };
        for part in build.parts.into_iter().filter(|it| only_old.contains(it)) {
            change.add_old(old[&part].objects.clone());
            taken_in.push(part);
        }
        list.push(change);
    }
    for (path, build) in old.into_iter().filter(|(path, _)| !taken_in.contains(path)) {
        let may_have_moved = build.objects.is_some() && !build.is_on_other_side;
        let list = if may_have_moved {
            &mut fresh
        } else {
            &mut changes
        };
        list.push(BuildChange {
            name: name_of(&path),
            old: build.objects,
            new: Vec::new(),
        });
    }
    changes.extend(join_moved(fresh));
    changes.sort_by(|a, b| a.name.cmp(&b.name));
    if let [only] = &mut changes[..] {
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
