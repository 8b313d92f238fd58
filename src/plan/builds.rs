//! Which build of the old version of a repository goes with which of the new one.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::kube::object::Identity;
use crate::ocm::policy::Policy;
use crate::yaml::Node;

/// What one hub gets before and after.
#[derive(Default)]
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
}

/// The objects of each build by its path; `None` for one that fails.
type Builds = BTreeMap<PathBuf, Option<Vec<Node>>>;

/// Builds go together if they have one path. Of the others, those that share a policy do, since
/// their directory was moved, split or taken into another.
pub fn pair_builds(mut old: Builds, new: Builds) -> Vec<BuildChange> {
    let name = |path: &PathBuf| match path.to_string_lossy() {
        text if text.is_empty() => ".".to_string(),
        text => text.into(),
    };
    let (mut changes, mut others) = (Vec::new(), Vec::new());
    for (path, objects) in new {
        let earlier = old.remove(&path);
        let list = if earlier.is_some() {
            &mut changes
        } else {
            &mut others
        };
        list.push(BuildChange {
            name: name(&path),
            old: earlier.unwrap_or(Some(Vec::new())),
            new: objects.unwrap_or_default(),
        });
    }
    for (path, objects) in old {
        let list = if objects.is_some() {
            &mut others
        } else {
            &mut changes
        };
        list.push(BuildChange {
            name: name(&path),
            old: objects,
            new: Vec::new(),
        });
    }
    changes.extend(join_moved(others));
    changes.sort_by(|a, b| a.name.cmp(&b.name));
    if let [only] = &mut changes[..] {
        only.name.clear();
    }
    changes
}

/// Joins builds that have one side each, wherever one has lost a policy that another has gained.
fn join_moved(builds: Vec<BuildChange>) -> Vec<BuildChange> {
    let mut joined: Vec<Option<BuildChange>> = Vec::new();
    let mut holders: FxHashMap<Identity, Vec<usize>> = FxHashMap::default();
    for mut build in builds {
        let earlier = policies(&build)
            .into_iter()
            .filter_map(|it| holders.get(&it));
        for &position in earlier.flatten() {
            if let Some(other) = joined[position].take_if(|other| can_join(other, &build)) {
                build
                    .old
                    .get_or_insert_default()
                    .extend(other.old.into_iter().flatten());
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
