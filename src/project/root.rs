//! Where a build starts.

use std::path::{Path, PathBuf};

use crate::files;

/// Something that is applied to a hub as a whole. Its paths are resolved.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Root {
    /// A directory with a kustomization.
    Kustomization(PathBuf),
    /// A file of generators or finished objects, or the generator files of one kpt package.
    Files(Vec<PathBuf>),
}

impl Root {
    /// The root of objects that came through a pipe.
    pub const PIPE: Self = Self::Files(Vec::new());

    /// Its path as the user would type it.
    pub fn name(&self) -> String {
        files::display(self.path())
    }

    /// Its directory, or the first of its files.
    pub fn path(&self) -> &Path {
        match self {
            Self::Kustomization(directory) => directory,
            Self::Files(paths) => paths.first().map_or(Path::new(""), |path| path),
        }
    }
}
