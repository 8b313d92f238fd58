//! Finding the generators and kustomizations below some paths.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use crate::diagnostic::{Report, Span};
use crate::files::{self, Files, Resolved};
use crate::kustomize;
use crate::ocm::api::POLICY_GROUP;
use crate::work;
use crate::yaml::Node;

/// A generator, and where its paths start.
pub struct Found {
    pub document: Node,
    /// `None` for one that stands in a kustomization.
    pub file: Option<PathBuf>,
    /// The directory of the kustomization that lists it, else its own.
    pub base: PathBuf,
    pub is_listed: bool,
}

/// What lies below some paths.
pub struct Project {
    /// The paths, resolved.
    pub roots: Vec<PathBuf>,
    /// The YAML files below them, and the paths that are files.
    pub files: Vec<PathBuf>,
    /// The directories with a kustomization, below the paths and above them, which may list what is below.
    pub kustomizations: Vec<PathBuf>,
}

impl Project {
    /// Walks resolved paths. Links are not followed, and version control directories are left out.
    pub fn scan(files: &Files, paths: &[Resolved], report: &mut Report) -> Self {
        let (mut found, mut kustomizations) = (BTreeSet::new(), BTreeSet::new());
        for root in paths {
            let mut walk = ignore::WalkBuilder::new(&root.path);
            for entry in walk
                .standard_filters(false)
                .filter_entry(|entry| entry.file_name() != ".git")
                .build()
            {
                let entry = entry.map_err(|cause| {
                    crate::diagnostic::Code::UnreadableFile.at(Span::NONE, cause.to_string())
                });
                let Some(entry) = report
                    .accept(entry)
                    .filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()))
                else {
                    continue;
                };
                if kustomize::is_file_name(entry.path()) {
                    kustomizations.extend(entry.path().parent().map(PathBuf::from));
                } else if entry.depth() == 0
                    || files::has_yaml_extension(entry.file_name().to_ascii_lowercase())
                {
                    found.insert(entry.into_path());
                }
            }
            let above = root
                .path
                .ancestors()
                .skip(1)
                .filter(|directory| kustomize::find_file(files, directory).is_some());
            kustomizations.extend(above.map(PathBuf::from));
        }
        let roots = paths.iter().map(|root| root.path.clone()).collect();
        Self {
            roots,
            files: Vec::from_iter(found),
            kustomizations: Vec::from_iter(kustomizations),
        }
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.roots.iter().any(|root| path.starts_with(root))
    }

    /// The files whose text holds one of these lower-case words, in any letter case. Far quicker than parsing them all.
    pub fn files_mentioning(&self, words: &[&str]) -> Vec<(Resolved, String)> {
        let mentioning = work::map(&self.files, work::MANY, |path| {
            let file = Resolved::file(path);
            let (_, bytes) = files::read_bytes(&file).ok()?;
            let text = encoding_rs::UTF_8.decode(&bytes).0.to_ascii_lowercase();
            words
                .iter()
                .any(|word| text.contains(word))
                .then_some((file, text))
        });
        mentioning.into_iter().flatten().collect()
    }

    /// Every generator, once for each kustomization that lists it.
    pub fn generators(&self, files: &Files, report: &mut Report) -> Vec<Found> {
        let mut found = Vec::new();
        let listings = work::map(&self.kustomizations, work::MANY, |directory| {
            Report::gather(|own| listed_configs(files, directory, own))
        });
        for (base, (listing, own)) in self.kustomizations.iter().zip(listings) {
            let is_inside = self.contains(base)
                || kustomize::find_file(files, base).is_some_and(|file| self.contains(&file.path));
            if is_inside {
                report.append(own);
            }
            let wanted = listing.into_iter().filter(|listed| {
                (listed.document.is_generator() || listed.document.group() == POLICY_GROUP)
                    && (is_inside || listed.file.as_ref().is_some_and(|file| self.contains(file)))
            });
            found.extend(wanted.map(|listed| Found {
                document: listed.document,
                file: listed.file,
                base: base.clone(),
                is_listed: true,
            }));
        }
        let listed: FxHashSet<PathBuf> = found
            .iter()
            .filter_map(|generator| generator.file.clone())
            .collect();
        for (file, text) in self
            .files_mentioning(&["policygenerator"])
            .into_iter()
            .filter(|(file, _)| !listed.contains(&file.path))
        {
            let documents = match files.documents(&file, Span::NONE) {
                Err(_) if !declares_kind(&text, "policygenerator") => continue,
                result => report.accept(result).unwrap_or_default(),
            };
            found.extend(
                documents
                    .iter()
                    .filter(|document| document.is_generator())
                    .map(|document| Found {
                        document: document.clone(),
                        base: file.path.parent().unwrap_or(&file.path).into(),
                        file: Some(file.path.clone()),
                        is_listed: false,
                    }),
            );
        }
        found
    }
}

/// Whether lower-case text that may not parse has a top-level `kind:` line of this lower-case kind.
fn declares_kind(text: &str, kind: &str) -> bool {
    let values = text
        .lines()
        .filter_map(|line| line.strip_prefix("kind:")?.split_whitespace().next());
    values
        .map(|value| value.trim_matches(['"', '\'']))
        .any(|value| value == kind)
}

pub(super) fn listed_configs(
    files: &Files,
    directory: &Path,
    report: &mut Report,
) -> Vec<kustomize::Config> {
    let graph = kustomize::Graph::new(files);
    graph
        .listing(directory)
        .map(|listing| graph.configs(&listing, report))
        .unwrap_or_default()
}

pub(super) fn with_bases(files: &Files, directory: &Path) -> Vec<PathBuf> {
    let parts = kustomize::Graph::new(files).with_all_parts(directory);
    parts
        .iter()
        .map(|listing| listing.directory.clone())
        .collect()
}

pub(super) fn document(files: &Files, directory: &Path) -> Option<Node> {
    Some(
        kustomize::Graph::new(files)
            .listing(directory)?
            .document
            .clone(),
    )
}

pub(super) fn listed_paths(kustomization: &Node) -> impl Iterator<Item = &Node> {
    let fields = [
        "resources",
        "bases",
        "components",
        "generators",
        "transformers",
    ];
    fields
        .into_iter()
        .flat_map(|field| kustomization[field].items())
}
