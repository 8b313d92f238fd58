//! Sandboxes as git repositories.

use crate::support::*;

pub const AUTHOR: [&str; 4] = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];

/// What a git command that must succeed prints.
#[track_caller]
pub fn git(sandbox: &Sandbox, arguments: &[&str]) -> String {
    let output = sandbox.host("git", &[&AUTHOR, arguments].concat()).ok();
    output.stdout.trim().into()
}

/// Commits every file, in a new repository if there is none, and gives the commit's name.
pub fn commit(sandbox: &Sandbox) -> String {
    git(sandbox, &["init", "--initial-branch=main"]);
    git(sandbox, &["add", "--all"]);
    git(sandbox, &["commit", "--message=Change"]);
    git(sandbox, &["rev-parse", "HEAD"])
}
