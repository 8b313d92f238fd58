//! The kinds that a server has.

use std::sync::OnceLock;

use anyhow::bail;
use serde_json::Value;

use super::program::Program;
use super::requests;
use crate::api::kube::object::split_api_version;
use crate::fleet::export::{Answer, ApiServer, Query, Taker};
use crate::fleet::snapshot::{CoveredKind, Extent};
use crate::work::Memo;
use crate::yaml::Text;

const PARTIAL_DISCOVERY: &str = "unable to retrieve the complete list of server APIs";

pub struct Kubectl {
    pub(super) program: Program,
    resources: Vec<Resource>,
    api_versions: Vec<String>,
    /// What it said of the groups that did not answer, such as one whose own server is down.
    trouble: String,
    /// The group versions that are registered; `None` if the server does not tell.
    registered: OnceLock<Option<Vec<String>>>,
    /// By group version, its kinds, if the server tells.
    kinds: Memo<String, Option<Vec<String>>>,
}

/// A line of `kubectl api-resources`.
pub(super) struct Resource {
    pub name: String,
    /// The preferred one.
    api_version: String,
    pub is_namespaced: bool,
    kind: String,
}

impl Kubectl {
    pub fn connect(program: Program) -> anyhow::Result<Self> {
        let versions = program.signing_in(&["api-versions"])?;
        if !versions.is_success {
            return Err(program.failure("reach the cluster", &versions));
        }
        let ending = program.text(&["api-resources", "--no-headers"])?;
        let resources: Option<Vec<_>> = ending.output.lines().map(Resource::read).collect();
        let resources = resources.unwrap_or_default();
        // Without all of the list, what it lacks would pass for not being served.
        if resources.is_empty() || !(ending.is_success || ending.stderr.contains(PARTIAL_DISCOVERY))
        {
            return Err(program.failure("list the cluster's kinds", &ending));
        }
        Ok(Self {
            program,
            resources,
            api_versions: versions
                .output
                .split_whitespace()
                .map(String::from)
                .collect(),
            trouble: ending.stderr,
            registered: OnceLock::new(),
            kinds: Memo::default(),
        })
    }

    /// The group and the kind that `--kind` means by a kind alone.
    pub fn find_kind(&self, kind: &str) -> anyhow::Result<(Text, Text)> {
        let named = self
            .resources
            .iter()
            .filter(|it| it.kind.eq_ignore_ascii_case(kind));
        let mut found = Vec::from_iter(named.map(|it| (it.group(), &*it.kind)));
        found.sort_unstable();
        found.dedup();
        match found[..] {
            [] => bail!(
                "the cluster has no kind `{kind}`; to record that, add its group, as in Deployment.apps"
            ),
            [(group, kind)] | [(group @ "", kind), ..] => Ok((group.into(), kind.into())),
            _ => {
                let names =
                    Vec::from_iter(found.iter().map(|(group, kind)| format!("{kind}.{group}")));
                bail!(
                    "several groups have the kind `{kind}`; write one of {}",
                    names.join(", ")
                )
            }
        }
    }

    /// OpenShift has a second name for some kinds, such as `processedtemplates`, under which they
    /// cannot be read.
    pub(super) fn resource(&self, group: &str, kind: &str) -> Option<&Resource> {
        let all = self
            .resources
            .iter()
            .filter(|it| it.kind == kind && it.group() == group);
        all.min_by_key(|it| it.name.len())
    }

    /// `None` if the call fails.
    fn document(&self, path: &str) -> Option<Value> {
        let ending = self.program.text(&["get", "--raw", path]).ok()?;
        serde_json::from_str(&ending.output)
            .ok()
            .filter(|_| ending.is_success)
    }

    /// From 1.30 on, kubectl leaves out a group whose server is down, and says nothing.
    fn registered(&self) -> Option<&Vec<String>> {
        let read = || {
            let list = self.document("/apis")?;
            let versions = items(&list["groups"])
                .iter()
                .flat_map(|it| items(&it["versions"]));
            Some(texts(versions, "groupVersion"))
        };
        self.registered.get_or_init(read).as_ref()
    }

    /// A version that does not answer may have the kind.
    fn may_have(&self, api_version: &str, kind: &str) -> bool {
        let kinds = self.kinds.once(api_version.into(), || {
            let list = self.document(&format!("/apis/{api_version}"))?;
            Some(texts(list["resources"].as_array()?.iter(), "kind"))
        });
        kinds.is_none_or(|all| all.iter().any(|it| it == kind))
    }

    fn check_answers(&self, group: &str) -> Result<(), String> {
        let is_of_group = |api_version: &&String| split_api_version(api_version).0 == group;
        let Some(registered) = self.registered() else {
            return Err("the server does not tell whether it has its API group".into());
        };
        let mut versions = registered
            .iter()
            .chain(&self.api_versions)
            .filter(is_of_group);
        let has_resources = self.resources.iter().any(|it| it.group() == group);
        if versions.any(|it| !has_resources || !self.api_versions.contains(it)) {
            return Err(DOWN.into());
        }
        Ok(())
    }
}

const DOWN: &str = "its API group does not answer";

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn texts<'a>(objects: impl Iterator<Item = &'a Value>, key: &str) -> Vec<String> {
    objects
        .filter_map(|it| it[key].as_str())
        .map(String::from)
        .collect()
}

impl ApiServer for Kubectl {
    fn kind(&self, group: &str, kind: &str) -> Result<CoveredKind, String> {
        let mut complaints = self.trouble.split([' ', '"', '\n']);
        if complaints.any(|word| word.contains('/') && split_api_version(word).0 == group) {
            return Err(DOWN.into());
        }
        let (resource, mut versions) = (self.resource(group, kind), Vec::new());
        match resource {
            Some(resource) => {
                versions.push(split_api_version(&resource.api_version).1.into());
                for other in self
                    .api_versions
                    .iter()
                    .filter(|it| **it != resource.api_version)
                {
                    if split_api_version(other).0 == group && self.may_have(other, kind) {
                        versions.push(split_api_version(other).1.into());
                    }
                }
            }
            None if group.is_empty() => {}
            None => self.check_answers(group)?,
        }
        Ok(CoveredKind {
            group: group.into(),
            kind: kind.into(),
            namespaced: resource.map(|it| it.is_namespaced),
            versions: Some(versions),
            only: Extent::default(),
        })
    }

    fn definition_name(&self, group: &str, kind: &str) -> Option<Text> {
        let resource = self.resource(group, kind).filter(|_| group.contains('.'))?;
        Some(format!("{}.{group}", resource.name).into())
    }

    fn fetch(&self, queries: Vec<Query>, taker: &dyn Taker) -> anyhow::Result<Vec<Answer>> {
        requests::fetch(self, queries, taker)
    }
}

impl Resource {
    /// The column of short names may be empty.
    fn read(line: &str) -> Option<Self> {
        let words = Vec::from_iter(line.split_whitespace());
        let [name, .., api_version, is_namespaced, kind] = words[..] else {
            return None;
        };
        Some(Self {
            name: name.into(),
            api_version: api_version.into(),
            is_namespaced: is_namespaced.parse().ok()?,
            kind: kind.into(),
        })
    }

    fn group(&self) -> &str {
        split_api_version(&self.api_version).0
    }
}
