//! A root, and what is known of it before it is built.

use std::path::PathBuf;

use rustc_hash::FxHashSet;

use super::root::Root;
use super::survey::Contents;
use super::workspace::Workspace;
use crate::api::ocm::api::POLICY_GROUP;
use crate::files::Resolved;
use crate::yaml::{Node, Str};

/// A root, and what its files hold.
#[derive(Clone)]
pub struct Found {
    pub root: Root,
    pub generators: Vec<Generator>,
    /// The Policies, sets, placements and bindings that stand in its files, as they are written
    /// there.
    pub written: Vec<Node>,
    /// Whether something that it lists as a generator, or that says it is for the hub, cannot be
    /// read.
    pub has_unreadable_parts: bool,
    pub contents: Contents,
    /// The files with the configurations of other plugins that it lists.
    pub other_plugins: Vec<PathBuf>,
    /// Whether it is a file without policies that nothing seems to apply: an inventory, or one that
    /// a kustomization or generator around it has left out.
    pub is_unapplied: bool,
}

/// A generator that a root runs.
#[derive(Clone)]
pub struct Generator {
    pub document: Node,
    /// `None` if it stands in a kustomization.
    pub file: Option<PathBuf>,
    /// The directory that its paths start at, unless that is ambiguous.
    pub base: Option<PathBuf>,
}

impl Generator {
    /// The files and directories that it names.
    pub(super) fn inputs(&self, workspace: &Workspace) -> Vec<Resolved> {
        let Some(base) = &self.base else {
            return Vec::new();
        };
        if self.document.is_gen_template() {
            let (sources, entries) = (
                workspace.source_crs(base),
                self.document["spec"]["sourceFiles"].items(),
            );
            let names = entries
                .iter()
                .map(|it| Str::new(it["fileName"].text(), it.span));
            return Vec::from_iter(names.filter_map(|it| sources.find(&it).ok()));
        }
        let (mut inputs, mut seen) = (Vec::new(), FxHashSet::default());
        self.document.walk(&mut |node| {
            for entry in node.entries().iter().filter(|it| is_path_field(&it.key)) {
                let path = entry.value.text();
                if !path.is_empty() && seen.insert(path) {
                    inputs.extend(workspace.engine.files.tree.resolve(&base.join(path)));
                }
            }
        });
        inputs
    }
}

fn is_path_field(key: &str) -> bool {
    ["path", "placementPath", "placementRulePath"]
        .iter()
        .any(|field| field.eq_ignore_ascii_case(key))
}

impl Found {
    /// Every text in its generators and written objects, any of which may name what it ships.
    pub fn words(&self) -> Vec<&str> {
        let mut words = Vec::new();
        let generators = self.generators.iter().map(|generator| &generator.document);
        for document in generators.chain(&self.written) {
            document.walk(&mut |node| words.push(node.text()));
        }
        words
    }

    pub fn new(root: Root) -> Self {
        Self {
            root,
            generators: Vec::new(),
            written: Vec::new(),
            has_unreadable_parts: false,
            contents: Contents::default(),
            other_plugins: Vec::new(),
            is_unapplied: false,
        }
    }

    /// Whether `check` and `diff` build it.
    pub fn is_reviewed(&self) -> bool {
        self.holds_policies() || (self.contents.has_templates && !self.is_unapplied)
    }

    /// Placements alone may be for applications, so they make no root worth building.
    pub fn holds_policies(&self) -> bool {
        !self.generators.is_empty()
            || self.has_unreadable_parts
            || self.written.iter().any(|it| it.group() == POLICY_GROUP)
    }

    /// Whether it has nothing that is only ever for a hub's policies or placements.
    pub(super) fn is_empty(&self) -> bool {
        self.generators.is_empty() && self.written.is_empty() && !self.has_unreadable_parts
    }
}
