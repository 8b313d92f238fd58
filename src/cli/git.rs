//! A copy of a git revision, made with the user's own git. The checkout is only read.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Context;

use crate::files::interrupt::{self, ScratchDirectory};
use crate::files::{self, Disk};

/// It is removed when this is dropped.
pub struct Revision {
    /// The top of the working tree, and of the copy. Both are resolved.
    pub top: PathBuf,
    pub copy: PathBuf,
    scratch: ScratchDirectory,
}

impl Revision {
    /// Copies a revision of the repository that `directory` is in.
    pub fn copy(directory: &Path, name: &str) -> anyhow::Result<Self> {
        // git itself would take a bare repository among the files, and obey its configuration.
        let top = files::repository_of(&Disk::default(), directory);
        let top = PathBuf::from(top.context("`--base` needs a git repository")?);
        let mut lookup = git(&top);
        lookup.args(["rev-parse", "--verify", "--quiet", "--end-of-options"]);
        let commit = output(lookup.arg(format!("{name}^{{commit}}"))).map_err(|_| {
            anyhow::anyhow!("git has no commit `{name}`; in a shallow clone, fetch it first")
        })?;
        let scratch = ScratchDirectory::new()?;
        let copy = scratch.path().join("tree");
        let revision = Self { top, copy, scratch };
        revision.write(Path::new(""), OsStr::from_bytes(commit.trim_ascii_end()))?;
        revision.add_ignored_files()?;
        // This makes the copy a repository, which its files must not lead out of.
        fs::create_dir(revision.copy.join(".git"))?;
        Ok(revision)
    }

    /// Where the copy has a resolved path. One outside the repository is the same in both.
    pub fn locate(&self, path: &Path) -> PathBuf {
        match path.strip_prefix(&self.top) {
            Ok(within) => self.copy.join(within).components().collect(),
            Err(_) => path.into(),
        }
    }

    /// Writes a commit of the repository at `within`, which is empty or a submodule's path.
    ///
    /// An index of its own gives the files just as a checkout would. `git archive` would leave out
    /// those marked `export-ignore`.
    fn write(&self, within: &Path, commit: &OsStr) -> anyhow::Result<()> {
        let (repository, target) = (self.top.join(within), self.copy.join(within));
        let git = || {
            let mut command = git(&repository);
            command.env("GIT_INDEX_FILE", self.scratch.path().join("index"));
            command
        };
        fs::create_dir_all(&target)?;
        output(git().arg("read-tree").arg(commit))?;
        let entries = output(git().args(["ls-files", "--stage", "-z"]))?;
        let prefix = target.join("");
        output(
            git()
                .args(["checkout-index", "--all", "--prefix"])
                .arg(prefix),
        )?;
        for entry in entries.split(|&byte| byte == 0) {
            // A submodule is `160000 COMMIT 0<tab>PATH`. One that is not checked out stays empty.
            let Some(entry) = entry.strip_prefix(b"160000 ") else {
                continue;
            };
            let mut fields = entry.splitn(3, |byte| b" \t".contains(byte));
            if let (Some(commit), Some(path)) = (fields.next(), fields.nth(1).map(path_of))
                && repository.join(path).join(".git").exists()
            {
                self.write(&within.join(path), OsStr::from_bytes(commit))
                    .with_context(|| format!("cannot copy the submodule `{}`", path.display()))?;
            }
        }
        Ok(())
    }

    /// Sources that git ignores, such as extracted `source-crs`, count as unchanged.
    fn add_ignored_files(&self) -> anyhow::Result<()> {
        let mut command = git(&self.top);
        command.args([
            "ls-files",
            "-z",
            "--others",
            "--ignored",
            "--exclude-standard",
            "--",
        ]);
        let names = output(command.args(["*.yaml", "*.yml", "*.json", "*.env"]))?;
        for name in names.split(|&byte| byte == 0).map(path_of) {
            let (original, target) = (self.top.join(name), self.copy.join(name));
            // The revision may have a link where the working tree has a directory.
            let mut way = target.ancestors().take(name.components().count());
            if original.is_file() && !way.any(Path::is_symlink) && !target.exists() {
                fs::create_dir_all(target.parent().unwrap_or(&target))
                    .and_then(|()| fs::copy(&original, &target))
                    .with_context(|| format!("cannot copy `{}`", name.display()))?;
            }
        }
        Ok(())
    }
}

fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

fn git(directory: &Path) -> Command {
    let mut command = Command::new("git");
    // Each of these would write to the repository, or run a program, when an index changes.
    for setting in ["splitIndex=false", "fsmonitor=false", "hooksPath=/dev/null"] {
        command.arg("-c").arg(format!("core.{setting}"));
    }
    // git sets these for its hooks, where they would lead a submodule's commands astray.
    command.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE");
    command.current_dir(directory);
    command
}

fn output(command: &mut Command) -> anyhow::Result<Vec<u8>> {
    let output = interrupt::output_of(command).context("cannot run git")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    anyhow::ensure!(output.status.success(), "{}", complaint.trim());
    Ok(output.stdout)
}
