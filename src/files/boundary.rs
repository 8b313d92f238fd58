//! Keeping the paths that a generator names within its base directory, and others within their
//! repository.

use std::path::{Path, PathBuf};

use super::cache::{Documents, Files};
use super::paths::display;
use super::tree::Resolved;
use crate::diagnostic::{Code, Result, Span};

const WIDEN: &str =
    "move the file, or allow a wider directory with `--root DIR` or POLICY_GEN_ROOT";

/// Where paths must stay. Those of a generator also start at `base`.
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

    /// Refuses a resolved path that a repository's own files lead to, by a setting or by a link,
    /// if it lies outside. `name` is how it was reached.
    pub fn check_in_repository(&self, path: &Path, name: &Path, span: Span) -> Result<()> {
        if self.contains(path) {
            return Ok(());
        }
        let message = format!("`{}` leads outside the repository", display(name));
        Err(Code::OutsideBoundary.at(span, message).help(WIDEN))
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
                .help(WIDEN));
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
