//! Reading the file, directory or kustomization that a manifest entry names.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::object::check_object;
use super::patches;
use crate::config::{Generator, Manifest};
use crate::diagnostic::{Code, Report, Result, Span, or_list};
use crate::files::{self, Boundary, Documents, Files, Resolved};
use crate::kube::object::{expand_lists, is_object_list};
use crate::kustomize::{self, Builder, Program, Purpose, Stop};
use crate::patch::CustomSchema;
use crate::work::{self, Memo};
use crate::yaml::{Node, Str};

/// Reads the manifests of one generator.
pub struct Loader<'a> {
    pub files: &'a Files<'a>,
    pub boundary: &'a Boundary,
    program: &'a Program,
    builder: Builder<'a>,
    /// How many entries name each path, where the tree of a file that is named once need not be
    /// kept.
    uses: FxHashMap<&'a str, usize>,
    kustomized: Memo<OsString, Result<Documents, Stop>>,
    schemas: Memo<OsString, Result<Arc<CustomSchema>>>,
}

impl<'a> Loader<'a> {
    /// `keeps_trees` says that something may come back to the files after this generator.
    pub fn new(
        files: &'a Files<'a>,
        boundary: &'a Boundary,
        program: &'a Program,
        generator: &'a Generator,
        keeps_trees: bool,
    ) -> Self {
        let mut uses = FxHashMap::default();
        for manifest in generator
            .policies
            .iter()
            .filter(|_| !keeps_trees)
            .flat_map(|policy| &policy.manifests)
        {
            *uses.entry(manifest.path.as_str()).or_default() += 1;
        }
        let builder = Builder::new(files, &program.settings, Purpose::Manifest);
        Self {
            files,
            boundary,
            program,
            builder,
            uses,
            kustomized: Memo::default(),
            schemas: Memo::default(),
        }
    }

    /// Starts the real kustomize on all the directories that need it at once. Each run is slow, so
    /// this pays even where there are too few policies to build those in parallel.
    pub fn prefetch(&self, generator: &Generator) {
        let mut seen = FxHashSet::default();
        let paths = generator
            .policies
            .iter()
            .flat_map(|policy| &policy.manifests)
            .map(|manifest| &manifest.path);
        let paths: Vec<&Str> = paths
            .filter(|path| !files::has_yaml_extension(&path.value) && seen.insert(path.as_str()))
            .collect();
        if paths.len() < 2 {
            return;
        }
        let handed_over = work::map(&paths, work::MANY, |path| {
            let directory = self
                .boundary
                .resolve(self.files, &path.value, path.span)
                .ok()?
                .path;
            kustomize::find_file(self.files, &directory)?;
            match self.in_process(&directory, path.span) {
                Err(Stop::HandOver(reason)) => Some((directory, reason)),
                _ => None,
            }
        });
        let handed_over: Vec<_> = handed_over.into_iter().flatten().collect();
        work::map(&handed_over, 2, |(directory, reason)| {
            drop(self.program.build_manifests(self.files, directory, reason))
        });
    }

    /// The patched objects of an entry; `None` if an error was reported.
    pub fn objects(&self, manifest: &Manifest, report: &mut Report) -> Option<Vec<Node>> {
        let mut own = Report::default();
        let documents = self.documents(&manifest.path, &mut own);
        let objects = expand_lists(&own.accept(documents).unwrap_or_default(), is_object_list);
        objects
            .iter()
            .filter_map(|object| check_object(object).err())
            .for_each(|error| own.push(error));
        let objects =
            (!own.has_errors()).then(|| patches::apply(self, manifest, objects, &mut own));
        let objects = objects
            .and_then(|objects| own.accept(objects))
            .filter(|_| !own.has_errors());
        report.append(own);
        objects
    }

    fn documents(&self, path: &Str, report: &mut Report) -> Result<Documents> {
        let found = self.boundary.resolve(self.files, &path.value, path.span)?;
        if found.is_directory() {
            return self.directory(path, &found.path, report);
        }
        if kustomize::is_file_name(&path.value) {
            let error = Code::InvalidManifest.at(
                path.span,
                format!("`{path}` is a kustomization, not a manifest"),
            );
            return Err(error.help("name its directory to use what it builds"));
        }
        let documents = self.read(&found, path)?;
        if documents.is_empty() {
            return Err(Code::InvalidManifest
                .at(path.span, format!("`{path}` holds no object"))
                .help("fill it in, or remove this entry"));
        }
        Ok(documents)
    }

    fn directory(&self, written: &Str, directory: &Path, report: &mut Report) -> Result<Documents> {
        let names = self.files.list(directory, written.span)?;
        if names.iter().any(kustomize::is_file_name) {
            return self
                .in_process(directory, written.span)
                .or_else(|stop| match stop {
                    Stop::Error(error) => Err(error),
                    Stop::HandOver(reason) => {
                        self.program.build_manifests(self.files, directory, &reason)
                    }
                });
        }
        let (manifests, others): (Vec<_>, Vec<_>) = names
            .iter()
            .partition(|name| files::has_yaml_extension(name));
        warn_of_skipped(written, &others, report);
        if let Some((what, help)) = self.files.tree.omissions(directory) {
            report.push(
                Code::SkippedFile
                    .at(written.span, format!("`{written}` is read without {what}"))
                    .help(help),
            );
        }
        let read = |name: &&OsString| match self.boundary.resolve(
            self.files,
            Path::new(&written.value).join(name),
            written.span,
        )? {
            subdirectory if subdirectory.is_directory() => Ok(Documents::default()),
            file => self.read(&file, written),
        };
        let files = work::map(&manifests, 4 * work::MANY, read);
        Ok(files
            .into_iter()
            .filter_map(|documents| report.accept(documents))
            .flat_map(|documents| documents.to_vec())
            .collect())
    }

    /// A file that is, or lies in, the path `written`.
    fn read(&self, file: &Resolved, written: &Str) -> Result<Documents> {
        match self.uses.get(written.as_str()) {
            Some(1) => self.files.documents_once(file, written.span),
            _ => self.files.documents(file, written.span),
        }
    }

    fn in_process(&self, directory: &Path, span: Span) -> Result<Documents, Stop> {
        self.kustomized.recursive(directory.into(), || {
            self.builder.build(directory, span).map(Documents::from)
        })
    }

    pub(super) fn schema(&self, path: &Str) -> Result<Arc<CustomSchema>> {
        let file = self.boundary.resolve(self.files, &path.value, path.span)?;
        let documents = self.files.documents(&file, path.span)?;
        let read = || CustomSchema::read(&documents, Span::NONE).map(Arc::new);
        self.schemas
            .once(file.path.into(), read)
            .map_err(|error| error.or_at(path.span))
    }
}

fn warn_of_skipped(directory: &Str, names: &[&OsString], report: &mut Report) {
    let looks_like_manifest = |name: &&str| {
        Path::new(name).extension().is_some_and(|extension| {
            ["yaml", "yml", "json"]
                .iter()
                .any(|known| extension.eq_ignore_ascii_case(known))
        })
    };
    let skipped: Vec<&str> = names
        .iter()
        .filter_map(|name| name.to_str())
        .filter(looks_like_manifest)
        .collect();
    if !skipped.is_empty() {
        let warning = Code::SkippedFile.at(
            directory.span,
            format!("`{directory}` is read without {}", or_list(&skipped)),
        );
        report.push(warning.help(
            "a directory gives only its `*.yaml` and `*.yml` files; rename the others or list them",
        ));
    }
}
