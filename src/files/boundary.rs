//! Keeping the paths that a generator names within its base directory.

use std::path::{Path, PathBuf};

use super::cache::{Documents, Files};
use super::tree::Resolved;
use crate::diagnostic::{Code, Result, Span};

/// Where a generator's paths start, and where they must stay.
#[derive(Clone, Debug)]
pub struct Boundary {
    /// Resolved, like `root`.
    pub base: PathBuf,
    /// A further directory whose files may be read.
    pub root: Option<PathBuf>,
}

impl Boundary {
    fn contains(&self, path: &Path) -> bool {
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
                .at(
                    span,
                    format!("`{}` leads outside the base directory", written.display()),
                )
                .help(
                    "move the file, or allow a wider directory with `--root DIR` or \
                    POLICY_GEN_ROOT",
                ));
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
