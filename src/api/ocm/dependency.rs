//! What a Policy, or one of its templates, waits for.

use super::api::POLICY_GROUP;
use super::schema::PolicyKind;
use crate::api::kube::object::split_api_version;
use crate::diagnostic::{Code, Diagnostic, Span};
use crate::yaml::Node;

/// An item of `dependencies` or `extraDependencies`.
#[derive(Clone, Copy)]
pub struct Dependency<'a>(pub &'a Node);

/// What a dependency names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Awaited<'a> {
    Policy {
        namespace: &'a str,
        name: &'a str,
    },
    /// Every member of a set.
    Set {
        namespace: &'a str,
        name: &'a str,
    },
    /// An object on the managed cluster, which is usually some policy's template.
    OnCluster {
        kind: &'a str,
        name: &'a str,
    },
}

impl<'a> Dependency<'a> {
    pub fn name(self) -> &'a Node {
        &self.0["name"]
    }

    pub fn api_version(self) -> &'a Node {
        &self.0["apiVersion"]
    }

    /// The state that it waits for.
    pub fn compliance(self) -> &'a str {
        self.0["compliance"].text()
    }

    /// A dependency on one of OCM's kinds in a version that is not served is never met.
    pub fn is_served(self) -> bool {
        let api_version = self.api_version().text();
        let schema = PolicyKind::named(self.0.object_kind());
        split_api_version(api_version).0 != POLICY_GROUP
            || schema.is_none_or(|schema| schema.api_version == api_version)
    }

    pub fn wants_compliant(self) -> bool {
        self.compliance() == "Compliant"
    }

    /// Empty if it has none.
    pub fn namespace(self) -> &'a str {
        self.0["namespace"].text()
    }

    /// What the hub takes this to name, in a Policy of `own_namespace`.
    pub fn awaited(self, own_namespace: &'a str) -> Awaited<'a> {
        let (kind, name) = (self.0.object_kind(), self.name().text());
        let written = self.namespace();
        let namespace = if written.is_empty() {
            own_namespace
        } else {
            written
        };
        let (group, _) = split_api_version(self.api_version().text());
        match (group, kind) {
            // With no namespace, a name with a dot is that of the copy: `<namespace>.<name>`.
            (POLICY_GROUP, "Policy") => match name.split_once('.') {
                Some((namespace, name)) if written.is_empty() => {
                    Awaited::Policy { namespace, name }
                }
                _ => Awaited::Policy { namespace, name },
            },
            (POLICY_GROUP, "PolicySet") => Awaited::Set { namespace, name },
            _ => Awaited::OnCluster { kind, name },
        }
    }
}

impl<'a> Awaited<'a> {
    /// Its kind, namespace and name. An object on the cluster has no namespace here.
    pub fn parts(self) -> (&'a str, &'a str, &'a str) {
        match self {
            Self::Policy { namespace, name } => ("Policy", namespace, name),
            Self::Set { namespace, name } => ("PolicySet", namespace, name),
            Self::OnCluster { kind, name } => (kind, "", name),
        }
    }
}

impl std::fmt::Display for Awaited<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (kind, namespace, name) = self.parts();
        match self {
            Self::OnCluster { .. } => write!(formatter, "{kind} {name}"),
            _ => write!(formatter, "{kind} {namespace}/{name}"),
        }
    }
}

/// The state that a policy on a cluster reports; empty if it has none.
pub fn reported_compliance(object: &Node) -> &str {
    object["status"]["compliant"].text()
}

/// A policy or a template that is waited for, by its index, and the dependency that says so.
#[derive(Clone, Copy)]
pub struct Edge {
    pub to: usize,
    pub span: Span,
}

/// The error for the first cycle among the edges of each policy.
pub fn cycle_error(edges: &[Vec<Edge>], name: impl Fn(usize) -> String) -> Option<Diagnostic> {
    let (cycle, span) = find_cycle(edges)?;
    let chain = Vec::from_iter(cycle.into_iter().map(name)).join(" -> ");
    let message = format!("a cycle of dependencies would wait for ever: {chain}");
    Some(
        Code::DependencyCycle
            .at(span, message)
            .help("remove one of them"),
    )
}

/// The policies on a cycle, with the first again at the end, and the dependency that closes it.
/// This is not recursive, as chains can be very long.
fn find_cycle(edges: &[Vec<Edge>]) -> Option<(Vec<usize>, Span)> {
    let mut unfollowed: Vec<_> = edges.iter().map(|edges| edges.iter()).collect();
    let mut is_on_path = vec![false; edges.len()];
    for start in 0..edges.len() {
        let mut path = vec![start];
        while let Some(&current) = path.last() {
            is_on_path[current] = true;
            let Some(edge) = unfollowed[current].next() else {
                is_on_path[current] = false;
                path.pop();
                continue;
            };
            path.push(edge.to);
            if is_on_path[edge.to] {
                let cycle = path.into_iter().skip_while(|&index| index != edge.to);
                return Some((cycle.collect(), edge.span));
            }
        }
    }
    None
}
