//! Reading files, from disk or from anything else that looks like a tree, each once and within a boundary.

mod disk;
mod paths;
mod text;

pub use disk::Disk;
pub use paths::{display, has_yaml_extension, normalize, relative};
pub use text::{MAX_FILE_BYTES, decode, read_bytes, read_limited};

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::diagnostic::{Code, Diagnostic, Result, Sources, Span, closest};
use crate::work::Memo;
use crate::yaml::Node;

/// The documents of a file.
pub type Documents = Arc<[Node]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Directory,
    /// A FIFO, a socket or a device. Reading one could block or never end.
    Special,
}

/// Something that exists, by its absolute path with links resolved.
#[derive(Clone, Debug)]
pub struct Resolved {
    pub path: PathBuf,
    pub kind: EntryKind,
    /// Its length if that is known, which saves asking again when it is read; otherwise zero.
    size: u64,
}

impl Resolved {
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            kind: EntryKind::File,
            size: 0,
        }
    }

    pub fn directory(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            kind: EntryKind::Directory,
            size: 0,
        }
    }

    pub fn is_directory(&self) -> bool {
        self.kind == EntryKind::Directory
    }
}

/// A directory on disk that another program can read.
pub struct OnDisk {
    pub path: PathBuf,
    /// Holds the directory, if it is a copy made for the purpose.
    pub copy: Option<tempfile::TempDir>,
}

/// Where files come from. All paths are absolute.
pub trait Tree: Sync {
    fn resolve(&self, path: &Path) -> io::Result<Resolved>;

    /// The names in a resolved directory, in byte order.
    fn list(&self, directory: &Path) -> io::Result<Vec<OsString>>;

    /// The non-empty documents of a resolved file.
    fn load(&self, file: &Resolved, sources: &Sources) -> Result<Vec<Node>>;

    /// What a directory holds, or may hold, that this tree does not show, and what to do about that.
    fn omissions(&self, _directory: &Path) -> Option<(String, &'static str)> {
        None
    }

    fn on_disk(&self, directory: &Path) -> io::Result<OnDisk> {
        Ok(OnDisk {
            path: directory.into(),
            copy: None,
        })
    }
}

/// A tree with a cache of parsed files.
pub struct Files<'a> {
    pub tree: &'a dyn Tree,
    pub sources: &'a Sources,
    parsed: Memo<OsString, Result<Documents>>,
    /// Some of the names in each directory that lacks a file.
    first_names: Memo<OsString, Arc<[String]>>,
}

impl<'a> Files<'a> {
    pub fn new(tree: &'a dyn Tree, sources: &'a Sources) -> Self {
        Self {
            tree,
            sources,
            parsed: Memo::default(),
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

    /// The error for a path that does not exist. All the paths in one missing directory get the same.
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
        // Listing a huge directory, or comparing with all its names, for every missing file would take quadratic time.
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
        self.parsed
            .once(file.path.clone().into(), || {
                self.documents_once(file, Span::NONE)
            })
            .map_err(|error| error.or_at(span))
    }

    /// The same for a file that nothing else will ask for, whose tree is not kept.
    pub fn documents_once(&self, file: &Resolved, span: Span) -> Result<Documents> {
        if file.kind != EntryKind::File {
            let what = if file.is_directory() {
                "a directory, not a file"
            } else {
                "not a regular file"
            };
            return Err(
                Code::UnreadableFile.at(span, format!("`{}` is {what}", display(&file.path)))
            );
        }
        self.tree
            .load(file, self.sources)
            .map(Documents::from)
            .map_err(|error| error.or_at(span))
    }
}

/// The error for a path that the system would not open.
pub fn unreadable(path: &Path, cause: &io::Error) -> Diagnostic {
    Code::UnreadableFile.at(
        Span::NONE,
        format!("cannot read `{}`: {cause}", path.display()),
    )
}

/// Where a generator's paths start, and where they must stay.
#[derive(Clone, Debug)]
pub struct Boundary {
    /// Resolved, like `root`.
    pub base: PathBuf,
    /// A further directory whose files may be read.
    pub root: Option<PathBuf>,
}

impl Boundary {
    pub fn contains(&self, path: &Path) -> bool {
        path.starts_with(&self.base)
            || self
                .root
                .as_ref()
                .is_some_and(|root| path.starts_with(root))
    }

    /// Finds a path that a generator names.
    pub fn resolve(
        &self,
        files: &Files,
        written: impl AsRef<Path>,
        span: Span,
    ) -> Result<Resolved> {
        let written = written.as_ref();
        let resolved = files.resolve(&self.base, written, span)?;
        if resolved.path.as_os_str() == self.base.as_os_str() {
            let message = format!(
                "`{}` is the base directory, which holds the generator itself",
                written.display()
            );
            return Err(Code::OutsideBoundary
                .at(span, message)
                .help("name a file or a subdirectory"));
        }
        if !self.contains(&resolved.path) {
            return Err(Code::OutsideBoundary
                .at(span, format!("`{}` leads outside the base directory", written.display()))
                .help("move the file, or allow a wider directory with `--root DIR` or POLICY_GEN_ROOT"));
        }
        Ok(resolved)
    }

    /// The documents of a file that a generator names.
    pub fn documents(
        &self,
        files: &Files,
        written: impl AsRef<Path>,
        span: Span,
    ) -> Result<Documents> {
        files.documents(&self.resolve(files, written, span)?, span)
    }
}
