//! Anything that looks like a tree of files.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use crate::diagnostic::{Code, Diagnostic, Result, Sources, Span};
use crate::yaml::Node;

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
    /// The file's length if that is known, which saves asking again when it is read; otherwise
    /// zero.
    pub size: u64,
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

    /// The directory that this is, or else the one that it lies in.
    pub fn nearest_directory(&self) -> &Path {
        if self.is_directory() {
            &self.path
        } else {
            self.path.parent().unwrap_or(&self.path)
        }
    }
}

/// Where files come from. All paths are absolute.
pub trait Tree: Sync {
    fn resolve(&self, path: &Path) -> io::Result<Resolved>;

    /// The names in a resolved directory, in byte order.
    fn list(&self, directory: &Path) -> io::Result<Vec<OsString>>;

    /// The non-empty documents of a resolved file.
    fn load(&self, file: &Resolved, sources: &Sources) -> Result<Vec<Node>>;

    /// [`Tree::load`] for a file that may be larger than any manifest.
    fn load_export(&self, file: &Resolved, sources: &Sources) -> Result<Vec<Node>> {
        self.load(file, sources)
    }

    /// The content of a resolved file, within the size limit.
    fn bytes(&self, file: &Resolved) -> Result<Vec<u8>>;

    /// What a directory holds, or may hold, that this tree does not show, and what to do about
    /// that.
    fn omissions(&self, _directory: &Path) -> Option<(String, &'static str)> {
        None
    }

    /// The text of a resolved file, or `None` if the disk has it just as this tree does.
    fn changed_text(&self, _file: &Resolved) -> Option<String> {
        None
    }

    /// Refuses a resolved directory that the real kustomize must not build from this tree.
    fn check_hand_over(&self, _directory: &Path) -> Result<()> {
        Ok(())
    }
}

/// The error for a path that the system would not open.
pub fn unreadable(path: &Path, cause: &io::Error) -> Diagnostic {
    Code::UnreadableFile.at(
        Span::NONE,
        format!("cannot read `{}`: {cause}", path.display()),
    )
}
