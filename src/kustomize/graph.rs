//! What kustomizations refer to, whatever else is in them and without building them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::entry::{self, find_file, is_inline, is_remote};
use crate::diagnostic::{Code, Diagnostic, Report, Result, Span};
use crate::files::{self, Files, Resolved};
use crate::work::Memo;
use crate::yaml::{self, Node, Version};

/// Why a kustomization lists something.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// The entry's objects, or for a component its changes, go into the result.
    Content,
    /// The entry configures a generator, transformer or validator.
    Plugin,
}

pub(super) const FIELDS: [(&str, Role); 6] = [
    ("resources", Role::Content),
    ("bases", Role::Content),
    ("components", Role::Content),
    ("generators", Role::Plugin),
    ("transformers", Role::Plugin),
    ("validators", Role::Plugin),
];

pub enum EdgeTarget {
    File(Resolved),
    Directory(PathBuf),
    /// YAML text in the kustomization itself.
    Inline,
    Remote,
    Missing(Diagnostic),
}

/// An item of one of a kustomization's lists.
pub struct ListingEdge {
    pub field: &'static str,
    pub role: Role,
    pub written: Node,
    pub target: EdgeTarget,
}

/// One kustomization. One that cannot be read has a null document.
pub struct Listing {
    pub directory: PathBuf,
    pub file: PathBuf,
    pub document: Node,
    pub edges: Vec<ListingEdge>,
}

impl Listing {
    pub fn is_component(&self) -> bool {
        self.document.object_kind() == "Component"
    }

    pub(super) fn has_remote_entry(&self) -> bool {
        let mut targets = self.edges.iter().map(|edge| &edge.target);
        targets.any(|target| matches!(target, EdgeTarget::Remote))
    }

    /// The files that it lists for their objects.
    pub fn resource_files(&self) -> impl Iterator<Item = &Resolved> {
        self.edges.iter().filter_map(|edge| match &edge.target {
            EdgeTarget::File(file) if edge.role == Role::Content => Some(file),
            _ => None,
        })
    }
}

/// The configuration of a generator, transformer or validator.
pub struct Config {
    pub document: Node,
    /// The file that holds the document; `None` if it stands in a kustomization.
    pub file: Option<PathBuf>,
    /// Whether the document comes out of a kustomization of configurations, which may have changed
    /// it.
    pub is_built: bool,
}

/// A kustomization as the real kustomize reads it: the first document, as YAML 1.1.
pub(super) fn read_like_kustomize(files: &Files, file: &Resolved) -> Result<Node> {
    let bytes = files.bytes(file, Span::NONE)?;
    let source = files::decode(files::display(&file.path), bytes, files.sources)?;
    let documents = yaml::parse_as(Version::Kubernetes, &source)?;
    Ok(documents.into_iter().next().unwrap_or_default())
}

/// The kustomizations of a tree, each read when it is first asked for.
pub struct Graph<'a> {
    pub files: &'a Files<'a>,
    listings: Memo<OsString, Option<Arc<Listing>>>,
    config_files: Memo<OsString, Arc<FxHashSet<PathBuf>>>,
}

impl<'a> Graph<'a> {
    pub fn new(files: &'a Files<'a>) -> Self {
        Self {
            files,
            listings: Memo::default(),
            config_files: Memo::default(),
        }
    }

    /// The kustomization of a resolved directory, if it has one.
    pub fn listing(&self, directory: &Path) -> Option<Arc<Listing>> {
        self.listings
            .once(directory.into(), || self.read(directory).map(Arc::new))
    }

    fn read(&self, directory: &Path) -> Option<Listing> {
        let file = find_file(self.files, directory)?;
        let document = match self.files.documents(&file, Span::NONE) {
            Ok(documents) => documents.first().cloned().unwrap_or_default(),
            // kustomize takes the last value of a key that is set twice.
            Err(error) if error.code == Code::DuplicateKey => {
                read_like_kustomize(self.files, &file).unwrap_or_default()
            }
            Err(_) => Node::default(),
        };
        let mut edges = Vec::new();
        for (field, role) in FIELDS {
            let items = entry::field(&document, field).items();
            for written in items.iter().filter(|item| !item.text().is_empty()) {
                edges.push(ListingEdge {
                    field,
                    role,
                    written: written.clone(),
                    target: self.target(directory, written),
                });
            }
        }
        Some(Listing {
            directory: directory.into(),
            file: file.path,
            document,
            edges,
        })
    }

    fn target(&self, directory: &Path, written: &Node) -> EdgeTarget {
        if is_inline(written) {
            return EdgeTarget::Inline;
        }
        match self.files.resolve(directory, written.text(), written.span) {
            Ok(found) if found.is_directory() => EdgeTarget::Directory(found.path),
            Ok(found) => EdgeTarget::File(found),
            Err(_) if is_remote(written.text()) => EdgeTarget::Remote,
            Err(error) => EdgeTarget::Missing(error),
        }
    }

    /// A kustomization and its local bases and components, however indirect, outer ones first.
    pub fn with_bases(&self, directory: &Path) -> Vec<Arc<Listing>> {
        self.reach(directory, &[Role::Content])
    }

    /// [`Self::with_bases`] and the kustomizations of plugin configurations: all that a build
    /// reads.
    pub fn with_all_parts(&self, directory: &Path) -> Vec<Arc<Listing>> {
        self.reach(directory, &[Role::Content, Role::Plugin])
    }

    fn reach(&self, directory: &Path, roles: &[Role]) -> Vec<Arc<Listing>> {
        let mut found = Vec::from_iter(self.listing(directory));
        let mut seen = FxHashSet::from_iter([directory.to_path_buf()]);
        let mut visited = 0;
        while let Some(listing) = found.get(visited).cloned() {
            visited += 1;
            for edge in listing
                .edges
                .iter()
                .filter(|edge| roles.contains(&edge.role))
            {
                if let EdgeTarget::Directory(inner) = &edge.target
                    && seen.insert(inner.clone())
                {
                    found.extend(self.listing(inner));
                }
            }
        }
        found
    }

    /// The plugin configurations that a kustomization itself lists. What cannot be read goes into
    /// `report`.
    pub fn configs(&self, listing: &Listing, report: &mut Report) -> Vec<Config> {
        let mut configs = Vec::new();
        for edge in listing
            .edges
            .iter()
            .filter(|edge| edge.role == Role::Plugin)
        {
            let EdgeTarget::Directory(directory) = &edge.target else {
                self.add_configs(edge, false, &mut configs, report);
                continue;
            };
            for base in self.with_bases(directory) {
                for inner in base
                    .edges
                    .iter()
                    .filter(|inner| inner.role == Role::Content)
                {
                    self.add_configs(inner, true, &mut configs, report);
                }
            }
        }
        configs
    }

    /// Whether a file holds one of a kustomization's plugin configurations.
    pub fn lists_config(&self, listing: &Listing, file: &Path) -> bool {
        let key = listing.directory.clone().into();
        let files = self.config_files.recursive(key, || {
            let configs = self.configs(listing, &mut Report::default());
            Arc::new(configs.into_iter().filter_map(|each| each.file).collect())
        });
        files.contains(file)
    }

    fn add_configs(
        &self,
        edge: &ListingEdge,
        is_built: bool,
        configs: &mut Vec<Config>,
        report: &mut Report,
    ) {
        let (documents, file) = match &edge.target {
            EdgeTarget::Inline => (yaml::parse_embedded(&edge.written).map(Into::into), None),
            EdgeTarget::File(file) => (
                self.files.documents(file, edge.written.span),
                Some(&file.path),
            ),
            EdgeTarget::Missing(error) => (Err(error.clone()), None),
            EdgeTarget::Directory(_) | EdgeTarget::Remote => return,
        };
        for document in report.accept(documents).unwrap_or_default().iter() {
            configs.push(Config {
                document: document.clone(),
                file: file.cloned(),
                is_built,
            });
        }
    }

    /// A kustomization's own file and every file that it names.
    pub fn all_files(&self, listing: &Listing) -> Vec<Resolved> {
        let mut files = vec![Resolved::file(&listing.file)];
        for edge in &listing.edges {
            if let EdgeTarget::File(file) = &edge.target {
                files.push(file.clone());
            }
        }
        files.extend(self.auxiliary_files(listing));
        files
    }

    /// The files that a kustomization names other than in its lists of content and plugins:
    /// patches, replacements, the inputs of ConfigMaps and Secrets, and the like. Any text in it or
    /// in its transformers that names one counts.
    pub fn auxiliary_files(&self, listing: &Listing) -> Vec<Resolved> {
        let is_listed = |key: &str| {
            FIELDS
                .iter()
                .any(|(field, _)| field.eq_ignore_ascii_case(key))
        };
        let mut holders = vec![listing.document.filtered(|entry| !is_listed(&entry.key))];
        let configs = self.configs(listing, &mut Report::default());
        holders.extend(
            configs
                .into_iter()
                .map(|config| config.document)
                .filter(|config| !config.makes_policies()),
        );
        let mut found = Vec::new();
        for holder in &holders {
            holder.walk(&mut |node| {
                // The input of a ConfigMap may be written `key=path`.
                let path = node.text().rsplit('=').next().unwrap_or_default();
                if !path.is_empty() && !is_inline(node) {
                    let file = self.files.tree.resolve(&listing.directory.join(path));
                    found.extend(file.ok().filter(|file| !file.is_directory()));
                }
            });
        }
        found
    }
}
