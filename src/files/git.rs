//! Where a git repository starts, and which files are git's own.

use std::path::Path;

use super::paths::{relative, working_directory};
use super::tree::Tree;

/// The top of the git repository that a resolved path lies in.
pub fn repository_of<'a>(tree: &dyn Tree, path: &'a Path) -> Option<&'a Path> {
    path.ancestors()
        .find(|directory| tree.resolve(&directory.join(".git")).is_ok())
}

/// Whether a resolved path is, or lies in, a `.git`. That is no part of what is committed, and may
/// hold a job's credentials.
pub fn is_in_git_directory(path: &Path) -> bool {
    let has_one = |path: &Path| path.iter().any(|name| name.eq_ignore_ascii_case(".git"));
    // A worktree may itself be kept in one.
    has_one(path) && has_one(&relative(working_directory(), path))
}
