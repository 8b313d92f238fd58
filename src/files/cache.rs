//! Reading each file of a tree once.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::paths::{display, normalize};
use super::text::check_manifest_size;
use super::tree::{EntryKind, Resolved, Tree, unreadable};
use crate::diagnostic::{Code, Diagnostic, Result, Source, Sources, Span, closest};
use crate::work::Memo;
use crate::yaml::Node;

/// The documents of a file.
pub type Documents = Arc<[Node]>;

/// A tree with a cache of parsed files.
pub struct Files<'a> {
    pub tree: &'a dyn Tree,
    pub sources: &'a Sources,
    parsed: Memo<OsString, Result<Documents>>,
    /// What the real kustomize has made of each directory.
    built: Memo<OsString, Result<Documents>>,
    /// Some of the names in each directory that lacks a file.
    first_names: Memo<OsString, Arc<[String]>>,
}

impl<'a> Files<'a> {
    pub fn new(tree: &'a dyn Tree, sources: &'a Sources) -> Self {
        Self {
            tree,
            sources,
            parsed: Memo::default(),
            built: Memo::default(),
            first_names: Memo::default(),
        }
    }

    /// Finds a path that was written at `span`, relative to `directory`.
    pub fn resolve(
        &self,
        directory: &Path,
        written: impl AsRef<Path>,
        span: Span,
    ) -> Result<Resolved> {
        let written = written.as_ref();
        self.tree
            .resolve(&directory.join(written))
            .map_err(|cause| {
                if cause.kind() == io::ErrorKind::NotFound {
                    self.not_found(directory, written, &cause).or_at(span)
                } else {
                    unreadable(written, &cause).or_at(span)
                }
            })
    }

    /// The error for a path that does not exist. All the paths in one missing directory share one
    /// error.
    fn not_found(&self, directory: &Path, written: &Path, cause: &io::Error) -> Diagnostic {
        let is_missing = |part: &&Path| {
            part.file_name().is_some() && self.tree.resolve(&directory.join(part)).is_err()
        };
        let missing = written
            .ancestors()
            .take_while(is_missing)
            .last()
            .unwrap_or(written);
        let path = directory.join(missing);
        let help = if written.to_string_lossy().contains('\\') {
            "separate directories with `/`".into()
        } else if let Some(name) = self.similar_name(&path) {
            format!("did you mean `{}`?", missing.with_file_name(name).display())
        } else {
            format!("the path is relative to `{}`", display(directory))
        };
        if missing == written {
            return unreadable(written, cause).help(help);
        }
        let message = format!(
            "cannot read any file in `{}`, as there is no such directory",
            display(&normalize(&path))
        );
        Code::UnreadableFile
            .at(Span::NONE, message)
            .help(help)
            .said_once()
    }

    fn similar_name(&self, missing: &Path) -> Option<String> {
        let parent = self.tree.resolve(missing.parent()?).ok()?.path;
        // Listing a huge directory, or comparing with all its names, for every missing file would
        // take quadratic time.
        let names = self.first_names.once(parent.clone().into(), || {
            let names = self.tree.list(&parent).unwrap_or_default();
            names
                .into_iter()
                .filter_map(|name| name.into_string().ok())
                .take(200)
                .collect()
        });
        closest(
            missing.file_name()?.to_str()?,
            names.iter().map(String::as_str),
        )
        .map(String::from)
    }

    pub fn list(&self, directory: &Path, span: Span) -> Result<Vec<OsString>> {
        self.tree
            .list(directory)
            .map_err(|cause| unreadable(Path::new(&display(directory)), &cause).or_at(span))
    }

    /// The documents of a file that was named at `span`.
    pub fn documents(&self, file: &Resolved, span: Span) -> Result<Documents> {
        let read = || self.documents_once(file, Span::NONE);
        // The size is checked each time, as the file may have been cached as an export, which has a
        // higher limit.
        check_manifest_size(file)
            .and_then(|()| self.parsed.once(file.path.clone().into(), read))
            .map_err(|error| error.or_at(span))
    }

    /// The documents of the file at an absolute path, unless it is missing or unreadable.
    pub fn documents_at(&self, path: &Path) -> Option<Documents> {
        let file = self.tree.resolve(path).ok()?;
        self.documents(&file, Span::NONE).ok()
    }

    /// The documents of a regular file that nothing names, such as rendered output, which may be
    /// larger than any manifest.
    pub fn export(&self, file: &Resolved) -> Result<Documents> {
        let read = || {
            self.tree
                .load_export(file, self.sources)
                .map(Documents::from)
        };
        self.parsed.once(file.path.clone().into(), read)
    }

    /// The documents that another program makes of a resolved directory, which is asked once.
    pub fn built_once(
        &self,
        directory: &Path,
        build: impl FnOnce() -> Result<Documents>,
    ) -> Result<Documents> {
        self.built.once(directory.into(), build)
    }

    /// The resolved path of the file that a span lies in.
    pub fn path_of(&self, span: Span) -> Option<PathBuf> {
        // A source is named as the user would type it, from the working directory.
        std::path::absolute(&self.sources.get(span)?.name).ok()
    }

    /// The text of the file at an absolute path, unless it is unreadable or holds no document.
    pub fn source(&self, path: &Path) -> Option<Arc<Source>> {
        let span = match self.documents(&self.tree.resolve(path).ok()?, Span::NONE) {
            Ok(documents) => documents.first()?.span,
            Err(error) => error.span,
        };
        self.sources.get(span)
    }

    /// The documents of a file that nothing else will ask for, whose tree is not kept.
    pub fn documents_once(&self, file: &Resolved, span: Span) -> Result<Documents> {
        check_readable(file)
            .and_then(|()| self.tree.load(file, self.sources))
            .map(Documents::from)
            .map_err(|error| error.or_at(span))
    }

    /// The content of a file that was named at `span`.
    pub fn bytes(&self, file: &Resolved, span: Span) -> Result<Vec<u8>> {
        check_readable(file)
            .and_then(|()| self.tree.bytes(file))
            .map_err(|error| error.or_at(span))
    }
}

fn check_readable(file: &Resolved) -> Result<()> {
    let what = match file.kind {
        EntryKind::File => return check_manifest_size(file),
        EntryKind::Directory => "a directory, not a file",
        EntryKind::Special => "not a regular file",
    };
    Err(Code::UnreadableFile.at(Span::NONE, format!("`{}` is {what}", display(&file.path))))
}
