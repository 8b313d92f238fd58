//! Reading a cluster through the user's own `kubectl` or `oc`, which knows how to reach it.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, bail};

use crate::api::kube::object::{exported_objects, split_api_version};
use crate::files::interrupt;
use crate::fleet::export::{ApiServer, Listing};
use crate::fleet::snapshot::CoveredKind;
use crate::yaml::{Node, Text};

/// How the server says that this account, or any, cannot list a kind.
const REFUSALS: [&str; 3] = ["(Forbidden)", "(MethodNotAllowed)", "(NotFound)"];
const NO_SUCH_VERSION: &str = "doesn't have a resource type";
const PARTIAL_DISCOVERY: &str = "unable to retrieve the complete list of server APIs";

pub struct Kubectl {
    program: PathBuf,
    context: Option<String>,
    is_debugging: bool,
    resources: Vec<Resource>,
    api_versions: Vec<String>,
    /// What it said of the groups that did not answer, such as one whose own server is down.
    discovery_trouble: String,
}

/// A line of `kubectl api-resources`.
struct Resource {
    name: String,
    /// The preferred one.
    api_version: String,
    is_namespaced: bool,
    kind: String,
}

struct Answer {
    is_success: bool,
    stdout: Vec<u8>,
    stderr: String,
}

enum Got {
    Objects(Vec<Node>),
    NotServed,
    Refused(String),
}

impl Kubectl {
    /// Finds the program, and asks it what the server has.
    pub fn connect(
        program: Option<&Path>,
        context: Option<&str>,
        is_debugging: bool,
    ) -> anyhow::Result<Self> {
        let program = match program {
            Some(chosen) => which::which(chosen)
                .with_context(|| format!("cannot run `{}`", chosen.display()))?,
            None => which::which("kubectl")
                .or_else(|_| which::which("oc"))
                .ok()
                .context(
                    "neither kubectl nor oc is on PATH; install one, or name it with --kubectl",
                )?,
        };
        let mut kubectl = Self {
            program,
            context: context.map(String::from),
            is_debugging,
            resources: Vec::new(),
            api_versions: Vec::new(),
            discovery_trouble: String::new(),
        };
        let answer = kubectl.run(&["api-versions"])?;
        if !answer.is_success {
            return Err(kubectl.failure("reach the cluster", &answer));
        }
        let lines = String::from_utf8_lossy(&answer.stdout);
        kubectl.api_versions = lines.split_whitespace().map(String::from).collect();

        let answer = kubectl.run(&["api-resources", "--no-headers"])?;
        let lines = String::from_utf8_lossy(&answer.stdout);
        let resources: Option<Vec<_>> = lines.lines().map(Resource::read).collect();
        kubectl.resources = resources.unwrap_or_default();
        // Without all of the list, what it lacks would pass for not being served.
        let is_explained = answer.is_success || answer.stderr.contains(PARTIAL_DISCOVERY);
        if kubectl.resources.is_empty() || !is_explained {
            return Err(kubectl.failure("list the cluster's kinds", &answer));
        }
        kubectl.discovery_trouble = answer.stderr;
        Ok(kubectl)
    }

    fn run(&self, arguments: &[&str]) -> anyhow::Result<Answer> {
        let mut command = Command::new(&self.program);
        // In one argument with its option, no name can be taken for another option.
        command.args(self.context.iter().map(|name| format!("--context={name}")));
        command.args(arguments);
        if self.is_debugging {
            eprintln!("debug: running {command:?}");
        }
        let output = interrupt::output_of(&mut command)
            .with_context(|| format!("cannot run `{}`", self.program.display()))?;
        Ok(Answer {
            is_success: output.status.success(),
            stdout: output.stdout,
            stderr: String::from_utf8_lossy(&output.stderr).into(),
        })
    }

    fn failure(&self, task: &str, answer: &Answer) -> anyhow::Error {
        let program = self.program.display();
        anyhow::anyhow!("`{program}` could not {task}: {}", answer.complaint())
    }

    fn get(&self, resource: &Resource, version: &str, is_probe: bool) -> anyhow::Result<Got> {
        let name = format!("{}.{version}.{}", resource.name, resource.group());
        let mut arguments = vec!["get", "--all-namespaces", "--output=json"];
        if is_probe {
            arguments.push("--field-selector=metadata.name=-");
        }
        arguments.extend(["--", &name]);
        let answer = self.run(&arguments)?;
        if !answer.is_success {
            if answer.stderr.contains(NO_SUCH_VERSION) && version != resource.version() {
                return Ok(Got::NotServed);
            } else if REFUSALS.iter().any(|it| answer.stderr.contains(it)) {
                return Ok(Got::Refused(answer.complaint().into()));
            }
            return Err(self.failure(&format!("list `{name}`"), &answer));
        }
        let list: serde_json::Value = serde_json::from_slice(&answer.stdout)
            .with_context(|| format!("the list of `{name}` is not JSON"))?;
        let objects = exported_objects(Node::from(list));
        if !objects
            .iter()
            .all(|it| it.is_a(resource.group(), &resource.kind))
        {
            bail!("the list of `{name}` holds something else");
        }
        Ok(Got::Objects(objects))
    }

    fn list_resource(&self, resource: &Resource, wanted: &[Text]) -> anyhow::Result<Listing> {
        let of_group = self.api_versions.iter().map(|it| split_api_version(it));
        let of_group = of_group.filter(|(group, _)| *group == resource.group());
        let mut others = Vec::from_iter(of_group.map(|(_, version)| version));
        others.retain(|version| *version != resource.version());

        let (mut served, mut objects, mut has_listed) = (Vec::new(), Vec::new(), false);
        // The preferred version comes last, as it stands in if none of those wanted is served.
        for version in others.into_iter().chain([resource.version()]) {
            let is_preferred = version == resource.version();
            let is_wanted = wanted.iter().any(|it| it == version) || (is_preferred && !has_listed);
            if is_wanted || !is_preferred {
                match self.get(resource, version, !is_wanted)? {
                    Got::NotServed => continue,
                    Got::Refused(why) => return Ok(Listing::NotCovered(why)),
                    Got::Objects(mut found) if is_wanted => objects.append(&mut found),
                    Got::Objects(_) => {}
                }
            }
            has_listed |= is_wanted;
            served.push(version.into());
        }
        served.sort();
        let kind = CoveredKind {
            group: resource.group().into(),
            kind: resource.kind.as_str().into(),
            namespaced: Some(resource.is_namespaced),
            versions: Some(served),
        };
        Ok(Listing::Covered(kind, objects))
    }
}

impl ApiServer for Kubectl {
    type Error = anyhow::Error;

    fn list(&mut self, group: &str, kind: &str, versions: &[Text]) -> anyhow::Result<Listing> {
        let mut complaints = self.discovery_trouble.split([' ', '"', '\n']);
        if complaints.any(|word| word.contains('/') && split_api_version(word).0 == group) {
            return Ok(Listing::NotCovered("its API group does not answer".into()));
        }
        let not_served = CoveredKind {
            group: group.into(),
            kind: kind.into(),
            namespaced: None,
            versions: Some(Vec::new()),
        };
        let mut listing = Listing::Covered(not_served, Vec::new());
        // OpenShift has a second name for some kinds, under which they cannot be listed.
        for resource in &self.resources {
            if resource.kind == kind && resource.group() == group {
                listing = self.list_resource(resource, versions)?;
                if matches!(listing, Listing::Covered(..)) {
                    break;
                }
            }
        }
        Ok(listing)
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

    fn version(&self) -> &str {
        split_api_version(&self.api_version).1
    }
}

impl Answer {
    /// The lines before the last are warnings, and retries.
    fn complaint(&self) -> &str {
        let last = self.stderr.lines().rfind(|line| !line.trim().is_empty());
        last.unwrap_or("it gave no answer that could be read")
    }
}
