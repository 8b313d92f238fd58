//! Reading the file, directory or kustomization that a manifest entry names.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use rustc_hash::{FxHashMap, FxHashSet};

use super::allowance::SizeAllowance;
use super::object::check_object;
use super::patches;
use crate::api::kube::object::{expand_lists, is_object_list};
use crate::diagnostic::{Code, Report, Result, Span, or_list};
use crate::files::{self, Boundary, Documents, Files, Resolved};
use crate::generate::config::{Generator, Manifest};
use crate::kustomize::patch::CustomSchema;
use crate::kustomize::{self, Builder, KustomizeProgram, Purpose, Reason, Stop};
use crate::work::{self, Memo};
use crate::yaml::{Node, Str};

/// Reads the manifests of one generator.
pub struct Loader<'a> {
    pub files: &'a Files<'a>,
    pub boundary: &'a Boundary,
    program: &'a KustomizeProgram,
    builder: Builder<'a>,
    /// How many entries name each path. Empty unless [`Loader::forget_after_single_use`] was
    /// called.
    uses: FxHashMap<&'a str, usize>,
    kustomized: Memo<OsString, Result<Documents, Stop>>,
    schemas: Memo<OsString, Result<Arc<CustomSchema>>>,
    /// Roughly how much all that has been read will print as.
    total_bytes: AtomicUsize,
}

impl<'a> Loader<'a> {
    pub fn new(
        files: &'a Files<'a>,
        boundary: &'a Boundary,
        program: &'a KustomizeProgram,
    ) -> Self {
        Self {
            files,
            boundary,
            program,
            builder: Builder::new(files, &program.settings, Purpose::Manifest),
            uses: FxHashMap::default(),
            kustomized: Memo::default(),
            schemas: Memo::default(),
            total_bytes: AtomicUsize::new(0),
        }
    }

    /// What one more policy may read.
    pub fn allowance(&self) -> SizeAllowance<'_> {
        SizeAllowance::new(&self.total_bytes)
    }

    /// Keeps out of the cache each path that only one entry names, so that its tree is freed with
    /// the policy that holds it.
    pub fn forget_after_single_use(&mut self, generator: &'a Generator) {
        // Counting does not pay for a few policies, whose kustomizations are built ahead and kept.
        if generator.policies.len() < work::MANY {
            return;
        }
        for Manifest { path, .. } in generator.manifests() {
            *self.uses.entry(path).or_default() += 1;
        }
    }

    /// Starts the real kustomize on all the directories that need it at once. Each run is slow, so
    /// this pays where there are too few policies to build those in parallel.
    pub fn prefetch(&self, generator: &Generator) {
        if generator.policies.len() >= work::MANY {
            return;
        }
        let mut seen = FxHashSet::default();
        let mut paths = Vec::new();
        for Manifest { path, .. } in generator.manifests() {
            if !files::has_yaml_extension(&path.value) && seen.insert(path.as_str()) {
                paths.push(path);
            }
        }
        if paths.len() < 2 {
            return;
        }
        let handed_over = work::map(&paths, work::MANY, |path| self.hand_over(path));
        let handed_over: Vec<_> = handed_over.into_iter().flatten().collect();
        // The program remembers each result, and an error is reported when its entry is read.
        work::map(&handed_over, 2, |(directory, reason)| {
            let _ = self.program.build_manifests(self.files, directory, reason);
        });
    }

    /// The directory at `path`, and why it needs the real kustomize, if it does.
    fn hand_over(&self, path: &Str) -> Option<(PathBuf, Reason)> {
        let found = self
            .boundary
            .resolve(self.files, &path.value, path.span)
            .ok()?;
        kustomize::find_file(self.files, &found.path)?;
        match self.in_process(&found.path, path.span) {
            Err(Stop::HandOver(reason)) => Some((found.path, reason)),
            _ => None,
        }
    }

    /// The patched objects of an entry; `None` if an error was reported.
    pub fn objects(
        &self,
        manifest: &Manifest,
        allowance: &SizeAllowance,
        report: &mut Report,
    ) -> Option<Vec<Node>> {
        let mut own = Report::default();
        let documents = self.documents(&manifest.path, allowance, &mut own);
        let mut objects = expand_lists(&own.accept(documents).unwrap_or_default(), is_object_list);
        for object in &objects {
            own.accept(check_object(object));
        }
        if !own.has_errors() {
            let patched = self.patched(manifest, objects, allowance, &mut own);
            objects = own.accept(patched).unwrap_or_default();
        }
        let is_valid = !own.has_errors();
        report.append(own);
        is_valid.then_some(objects)
    }

    fn patched(
        &self,
        manifest: &Manifest,
        objects: Vec<Node>,
        allowance: &SizeAllowance,
        report: &mut Report,
    ) -> Result<Vec<Node>> {
        let schema = match &manifest.schema_path {
            Some(path) => Some(self.schema(path)?),
            None => None,
        };
        let read_file = |path: &Node| {
            let documents = self
                .boundary
                .documents(self.files, path.text(), path.span)?;
            allowance.charge(&documents, path.span)?;
            Ok(documents)
        };
        patches::apply(manifest, objects, schema.as_deref(), read_file, report)
    }

    fn documents(
        &self,
        path: &Str,
        allowance: &SizeAllowance,
        report: &mut Report,
    ) -> Result<Documents> {
        let found = self.boundary.resolve(self.files, &path.value, path.span)?;
        if found.is_directory() {
            return self.directory(path, &found.path, allowance, report);
        }
        if kustomize::is_file_name(&path.value) {
            let error = Code::InvalidManifest.at(
                path.span,
                format!("`{path}` is a kustomization, not a manifest"),
            );
            return Err(error.help("name its directory to use what it builds"));
        }
        let documents = self.read(&found, path, allowance)?;
        if documents.is_empty() {
            return Err(Code::InvalidManifest
                .at(path.span, format!("`{path}` holds no object"))
                .help("fill it in, or remove this entry"));
        }
        Ok(documents)
    }

    fn directory(
        &self,
        written: &Str,
        directory: &Path,
        allowance: &SizeAllowance,
        report: &mut Report,
    ) -> Result<Documents> {
        // Asking for the file is much quicker than listing the directory.
        if kustomize::find_file(self.files, directory).is_some() {
            return self.kustomization(written, directory, allowance);
        }
        let names = self.files.list(directory, written.span)?;
        // A kustomization that cannot be opened must not leave the rest to pass for manifests.
        if names.iter().any(kustomize::is_file_name) {
            return self.kustomization(written, directory, allowance);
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
        let read = |name: &&OsString| self.read_in_directory(written, name, allowance);
        let mut documents = Vec::new();
        for file in work::map(&manifests, 4 * work::MANY, read) {
            if let Some(file) = report.accept(file) {
                documents.extend_from_slice(&file);
            }
        }
        Ok(documents.into())
    }

    fn kustomization(
        &self,
        written: &Str,
        directory: &Path,
        allowance: &SizeAllowance,
    ) -> Result<Documents> {
        allowance.check(written.span)?;
        let built = match self.uses.get(written.as_str()) {
            Some(1) => self
                .builder
                .build(directory, written.span)
                .map(Documents::from),
            _ => self.in_process(directory, written.span),
        };
        let documents = match built {
            Ok(documents) => documents,
            Err(Stop::Error(error)) => return Err(error),
            Err(Stop::HandOver(reason)) => self
                .program
                .build_manifests(self.files, directory, &reason)?,
        };
        allowance.charge(&documents, written.span)?;
        Ok(documents)
    }

    /// A subdirectory gives nothing, even if it is named like a YAML file.
    fn read_in_directory(
        &self,
        directory: &Str,
        name: &OsString,
        allowance: &SizeAllowance,
    ) -> Result<Documents> {
        let path = Path::new(&directory.value).join(name);
        let found = self.boundary.resolve(self.files, path, directory.span)?;
        if found.is_directory() {
            return Ok(Documents::default());
        }
        self.read(&found, directory, allowance)
    }

    /// A file that is, or lies in, the path `written`.
    fn read(&self, file: &Resolved, written: &Str, allowance: &SizeAllowance) -> Result<Documents> {
        allowance.check(written.span)?;
        let documents = match self.uses.get(written.as_str()) {
            Some(1) => self.files.documents_once(file, written.span)?,
            _ => self.files.documents(file, written.span)?,
        };
        allowance.charge(&documents, written.span)?;
        Ok(documents)
    }

    fn in_process(&self, directory: &Path, span: Span) -> Result<Documents, Stop> {
        self.kustomized.recursive(directory.into(), || {
            self.builder.build(directory, span).map(Documents::from)
        })
    }

    fn schema(&self, path: &Str) -> Result<Arc<CustomSchema>> {
        let file = self.boundary.resolve(self.files, &path.value, path.span)?;
        let documents = self.files.documents(&file, path.span)?;
        let read = || CustomSchema::read(&documents).map(Arc::new);
        self.schemas
            .once(file.path.into(), read)
            .map_err(|error| error.or_at(path.span))
    }
}

fn warn_of_skipped(directory: &Str, names: &[&OsString], report: &mut Report) {
    let names = names.iter().filter_map(|name| name.to_str());
    let skipped = Vec::from_iter(names.filter(|name| files::has_data_extension(name.as_ref())));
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
