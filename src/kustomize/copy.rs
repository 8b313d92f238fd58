//! A private copy of the files that a kustomization names, which is all that the real kustomize
//! is shown.
//!
//! Each path keeps its whole absolute name below one temporary directory, so `../../base` leads
//! to the same place in the copy as in the tree.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};

use rustc_hash::FxHashSet;

use super::entry::{candidates, field, is_remote};
use super::graph::{EdgeTarget, FIELDS, Graph, Role, read_like_kustomize};
use super::settings::BuildSettings;
use crate::diagnostic::{Code, Diagnostic, Report, Result, Span};
use crate::files::interrupt::{self, ScratchDirectory};
use crate::files::{self, EntryKind, Files, Resolved};
use crate::yaml::{self, Node};

/// The copy for one build. Its files are removed when it is dropped.
pub(super) struct PrivateCopy<'a> {
    pub graph: &'a Graph<'a>,
    pub settings: &'a BuildSettings,
    pub scratch: ScratchDirectory,
    /// The directory that stands for the root of the file system.
    pub root: PathBuf,
    /// The top of the git repository that is built, if it is one.
    repository: Option<PathBuf>,
    copied: FxHashSet<PathBuf>,
    pub kustomizations: Vec<Kustomization>,
}

/// A kustomization in the copy. Its paths are those of the tree.
pub(super) struct Kustomization {
    pub directory: PathBuf,
    pub file: PathBuf,
    pub document: Node,
}

impl<'a> PrivateCopy<'a> {
    /// Copies what building a resolved directory can read.
    pub fn of(graph: &'a Graph<'a>, settings: &'a BuildSettings, directory: &Path) -> Result<Self> {
        graph.files.tree.check_hand_over(directory)?;
        let scratch = ScratchDirectory::new().map_err(cannot_write)?;
        let mut copy = Self {
            graph,
            settings,
            root: scratch.path().join("copy"),
            scratch,
            repository: files::repository_of(graph.files.tree, directory).map(Into::into),
            copied: FxHashSet::default(),
            kustomizations: Vec::new(),
        };
        let mut pending = vec![directory.to_path_buf()];
        let mut seen = FxHashSet::default();
        while let Some(directory) = pending.pop() {
            if seen.insert(directory.clone()) {
                pending.extend(copy.add_kustomization(&directory)?);
            }
        }
        Ok(copy)
    }

    pub fn files(&self) -> &'a Files<'a> {
        self.graph.files
    }

    pub fn place_of(&self, path: &Path) -> PathBuf {
        self.root.join(path.strip_prefix("/").unwrap_or(path))
    }

    /// Gives a file of the copy this text.
    pub fn write(&self, file: &Path, text: &str) -> Result<()> {
        self.make(file, |place| fs::write(place, text))
    }

    /// Makes something at a path's place in the copy, and the directories above it.
    fn make(&self, path: &Path, make: impl FnOnce(&Path) -> io::Result<()>) -> Result<()> {
        let place = self.place_of(path);
        // Writing on while a signal removes the copy would leave part of it behind.
        let made = interrupt::uninterrupted(|| {
            fs::create_dir_all(place.parent().unwrap_or(&place))?;
            make(&place)
        });
        made.map_err(cannot_write)
    }

    /// Copies a directory's kustomization and the files that it names. It returns the directories
    /// that it lists.
    fn add_kustomization(&mut self, directory: &Path) -> Result<Vec<PathBuf>> {
        self.make(directory, |place| fs::create_dir_all(place))?;
        let mut listed = Vec::new();
        for (name, file) in candidates(self.files(), directory) {
            if !self.settings.load_anywhere && !file.path.starts_with(directory) {
                let name = files::display(&directory.join(name));
                let message = format!("`{name}` is a link that leads out of its directory");
                let error = Code::OutsideBoundary.at(Span::NONE, message);
                return Err(error.help("replace the link with the file, or make that a base"));
            }
            let document = read_like_kustomize(self.files(), &file)?;
            refuse_climbing_past_root(directory, &document)?;
            self.step(&directory.join(name))?;
            self.add_file(&file)?;
            // YAML 1.1 has more line breaks than we do, behind which a comment could hide a field.
            if !self.files().tree.bytes(&file)?.is_ascii() {
                self.write(&file.path, &yaml::emit(&document))?;
            }
            listed.extend(self.add_listed(directory, &document)?);
            self.add_named(directory, &document)?;
            self.kustomizations.push(Kustomization {
                directory: directory.into(),
                file: file.path,
                document,
            });
        }
        self.add_inputs_of_plugins(directory)?;
        Ok(listed)
    }

    /// The directories among a kustomization's content and plugins.
    fn add_listed(&mut self, directory: &Path, document: &Node) -> Result<Vec<PathBuf>> {
        let mut directories = Vec::new();
        for entry in FIELDS.iter().flat_map(|it| field(document, it.0).items()) {
            match self.walk_to(directory, entry.text())? {
                Some(found) if found.is_directory() => directories.push(found.path),
                // A special file is refused here, as kustomize would only say that the copy lacks
                // it.
                Some(found) if found.kind == EntryKind::Special => {
                    self.files().documents(&found, entry.span)?;
                }
                _ => {}
            }
        }
        Ok(directories)
    }

    /// The paths in the configuration of a plugin start at the kustomization that lists it.
    fn add_inputs_of_plugins(&mut self, directory: &Path) -> Result<()> {
        let Some(listing) = self.graph.listing(directory) else {
            return Ok(());
        };
        let (configs, errors) = Report::gather(|report| self.graph.configs(&listing, report));
        for config in configs.iter().filter(|it| !it.document.makes_policies()) {
            self.add_named(directory, &config.document)?;
        }
        let has_unread_configs = listing.edges.iter().any(|edge| {
            edge.role == Role::Plugin
                && matches!(edge.target, EdgeTarget::Directory(_) | EdgeTarget::Remote)
        });
        if has_unread_configs || errors.has_errors() {
            self.add_all_below(directory)?;
        }
        Ok(())
    }

    /// Any text may name a file, so this needs no list of kustomize's fields.
    fn add_named(&mut self, directory: &Path, document: &Node) -> Result<()> {
        let mut texts = Vec::new();
        document.walk(&mut |node| {
            texts.push(node.text());
            // The input of a ConfigMap may be written `key=path`.
            texts.extend(node.text().split_once('=').map(|(_, path)| path));
        });
        for text in texts {
            if let Some(found) = self.walk_to(directory, text)?
                && (self.settings.load_anywhere || found.path.starts_with(directory))
            {
                self.add_file(&found)?;
            }
        }
        if self.settings.enable_helm {
            for chart in chart_paths(document) {
                if let Some(chart) = self.walk_to(directory, &chart)?
                    && self.is_chart(&chart.path)
                {
                    self.add_all_below(&chart.path)?;
                }
            }
        }
        Ok(())
    }

    fn is_chart(&self, directory: &Path) -> bool {
        let tree = self.files().tree;
        tree.resolve(&directory.join("Chart.yaml")).is_ok()
    }

    /// Helm follows a chart's links, so one that leads out of the repository gets no target.
    fn add_all_below(&mut self, top: &Path) -> Result<()> {
        let mut pending = vec![top.to_path_buf()];
        let mut seen = FxHashSet::default();
        while let Some(directory) = pending.pop() {
            if ScratchDirectory::is_one(&directory) || !seen.insert(directory.clone()) {
                continue;
            }
            self.make(&directory, |place| fs::create_dir_all(place))?;
            for name in self.files().tree.list(&directory).unwrap_or_default() {
                let Some(entry) = self.step(&directory.join(name))? else {
                    continue;
                };
                let repository = self.repository.as_deref().unwrap_or(Path::new("/"));
                if !entry.path.starts_with(top) && !entry.path.starts_with(repository) {
                    continue;
                }
                if !entry.is_directory() {
                    self.add_file(&entry)?;
                } else if !directory.starts_with(&entry.path) {
                    // A link to a directory above would bring in far more than any build reads.
                    pending.push(entry.path);
                }
            }
        }
        Ok(())
    }

    fn add_file(&mut self, file: &Resolved) -> Result<()> {
        if file.kind != EntryKind::File || !self.copied.insert(file.path.clone()) {
            return Ok(());
        }
        if let Some(text) = self.files().tree.changed_text(file) {
            return self.write(&file.path, &text);
        }
        // A file that cannot be opened matters only if kustomize wants it, and then it says so.
        let Ok(mut original) = File::open(&file.path) else {
            return Ok(());
        };
        self.make(&file.path, |place| {
            io::copy(&mut original, &mut File::create(place)?).map(drop)
        })
    }

    /// What a name in a resolved directory leads to. If it is a link, the copy gets that link.
    fn step(&mut self, path: &Path) -> Result<Option<Resolved>> {
        let found = self.files().tree.resolve(path).ok();
        let Some(found) = found.filter(|it| !files::is_in_git_directory(&it.path)) else {
            return Ok(None);
        };
        let is_link = found.path != path;
        if is_link && self.copied.insert(path.into()) {
            let target = self.place_of(&found.path);
            self.make(path, |place| symlink(target, place))?;
        }
        Ok(Some(found))
    }

    /// What a text leads to, if it is a relative path. The copy gets every link on the way.
    fn walk_to(&mut self, directory: &Path, text: &str) -> Result<Option<Resolved>> {
        if text.is_empty() || text.starts_with('/') {
            return Ok(None);
        }
        // kustomize removes each `..` before it looks at the disk.
        let path = files::normalize(&directory.join(text));
        // kustomize could only say of such a file that the copy lacks it.
        if let Ok(file) = self.files().tree.resolve(&path)
            && file.path.parent().is_some_and(files::is_in_git_directory)
        {
            self.files().bytes(&file, Span::NONE)?;
        }
        let start = directory.ancestors().find(|it| path.starts_with(it));
        let mut reached = Resolved::directory(start.unwrap_or(directory));
        for name in files::relative(&reached.path, &path).iter() {
            match self.step(&reached.path.join(name))? {
                Some(next) => reached = next,
                None => return Ok(None),
            }
        }
        Ok(Some(reached))
    }
}

/// At the root of the file system `..` does nothing, but in the copy it would lead kustomize out.
///
/// Every list is looked at, since kustomize takes more spellings of a field's name than we do.
fn refuse_climbing_past_root(directory: &Path, document: &Node) -> Result<()> {
    let depth = directory.components().count() - 1;
    for entry in document.children().flat_map(Node::items) {
        let path = files::normalize(Path::new(entry.text()));
        let climbs = path.components().filter(|it| *it == Component::ParentDir);
        if climbs.count() > depth {
            let message = "this path climbs past the root of the file system";
            let error = Code::OutsideBoundary.at(entry.span, message);
            return Err(error.help("remove the `..` that are too many"));
        }
    }
    Ok(())
}

/// Where kustomize may look for the charts of a kustomization, or of a generator's configuration.
fn chart_paths(document: &Node) -> Vec<String> {
    let mut homes = vec!["charts"];
    let mut charts = Vec::new();
    document.walk(&mut |node| {
        homes.push(field(node, "chartHome").text());
        for (name, version) in [("name", "version"), ("chartName", "chartVersion")] {
            if let Some(name) = field(node, name).non_empty() {
                let (name, version) = (name.text(), field(node, version).text());
                charts.extend([name.to_string(), format!("{name}-{version}/{name}")]);
            }
        }
    });
    homes.retain(|home| !home.is_empty() && !is_remote(home));
    let mut paths = Vec::new();
    for home in homes {
        paths.extend(charts.iter().map(|chart| format!("{home}/{chart}")));
    }
    paths
}

pub(super) fn cannot_write(cause: io::Error) -> Diagnostic {
    let message = format!("cannot make a copy for kustomize: {cause}");
    let error = Code::KustomizeFailed.at(Span::NONE, message);
    error.help("set TMPDIR to a directory that can be written")
}
