//! A copy of a git revision, made with the user's own git. The checkout is only read.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Context;

use crate::diagnostic::Report;
use crate::files::interrupt::{self, ScratchDirectory};
use crate::files::{self, Disk};

/// It is removed when this is dropped.
pub struct Revision {
    /// The top of the working tree, and of the copy. Both are resolved.
    pub top: PathBuf,
    pub copy: PathBuf,
    /// Whether the revision has commits that `HEAD` lacks, so that the copy is of their merge base.
    pub is_ahead: bool,
    /// What could not be copied, in whole sentences.
    pub doubts: Vec<String>,
    scratch: ScratchDirectory,
}

impl Revision {
    /// Copies the merge base of a revision and `HEAD`, in the repository that `directory` is in.
    /// With `is_exact`, it copies the revision itself.
    pub fn copy(directory: &Path, name: &str, is_exact: bool) -> anyhow::Result<Self> {
        // git itself would take a bare repository among the files, and obey its configuration.
        let top = files::repository_of(&Disk::default(), directory);
        let top = PathBuf::from(top.context("`--base` needs a git repository")?);
        let mut lookup = git(&top);
        lookup.args(["rev-parse", "--verify", "--quiet", "--end-of-options"]);
        let commit = output(lookup.arg(format!("{name}^{{commit}}"))).map_err(|_| {
            anyhow::anyhow!("git has no commit `{name}`; in a shallow clone, fetch it first")
        })?;
        let named = OsStr::from_bytes(commit.trim_ascii_end());
        // A shallow clone may lack the history that joins the two.
        let base = output(git(&top).args(["merge-base", "HEAD"]).arg(named));
        let base = base
            .as_ref()
            .ok()
            .filter(|_| !is_exact)
            .map_or(named, |it| OsStr::from_bytes(it.trim_ascii_end()));
        let scratch = ScratchDirectory::new()?;
        let mut revision = Self {
            top,
            copy: scratch.path().join("tree"),
            is_ahead: base != named,
            doubts: Vec::new(),
            scratch,
        };
        revision.write(Path::new(""), base)?;
        revision.follow_sparse_checkout(base)?;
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
    fn write(&mut self, within: &Path, commit: &OsStr) -> anyhow::Result<()> {
        let (repository, target) = (self.top.join(within), self.copy.join(within));
        let index = self.scratch.path().join("index");
        let git = || {
            let mut command = git(&repository);
            command
                .env("GIT_INDEX_FILE", &index)
                .env("GIT_WORK_TREE", &target);
            command
        };
        fs::create_dir_all(&target)?;
        // With `-u`, a partial clone fetches all the files that it lacks at once.
        let options = [
            "-u",
            "--reset",
            "--no-sparse-checkout",
            "--no-recurse-submodules",
        ];
        output(git().arg("read-tree").args(options).arg(commit))?;
        let before = submodules(git())?;
        fs::remove_file(&index)?;
        let now = submodules(self::git(&repository))?;
        for path in BTreeSet::from_iter(before.keys().chain(now.keys())) {
            let name = within.join(path);
            let why = match before.get(path) {
                old if !repository.join(path).join(".git").exists() => {
                    if old == now.get(path) {
                        continue;
                    }
                    "differs, but is not checked out"
                }
                Some(commit) if !has_commit(&repository.join(path), commit) => {
                    // An empty copy would show all that the submodule holds as new.
                    self.write(&name, OsStr::new("HEAD"))?;
                    "lacks its old commit; fetch its history"
                }
                Some(commit) => {
                    self.write(&name, commit).with_context(|| {
                        format!("cannot copy the submodule `{}`", name.display())
                    })?;
                    continue;
                }
                None => continue,
            };
            let name = name.display();
            self.doubts.push(format!(
                "The submodule `{name}` was not compared: it {why}."
            ));
        }
        Ok(())
    }

    /// Removes from the copy what a sparse checkout leaves out, which would otherwise seem deleted.
    fn follow_sparse_checkout(&mut self, commit: &OsStr) -> anyhow::Result<()> {
        let left_out = left_out(&self.top)?;
        if left_out.is_empty() {
            return Ok(());
        }
        for name in &left_out {
            let target = self.copy.join(name);
            if !leads_through_link(&self.copy, name) && target.is_file() {
                fs::remove_file(target)?;
            }
        }
        let mut differing = git(&self.top);
        differing.args(["diff-index", "--cached", "--name-only", "-z"]);
        let names = output(differing.arg(commit).arg("--"))?;
        let mut names = names.split(|&byte| byte == 0).map(path_of);
        if let Some(name) = names.find(|name| left_out.contains(*name)) {
            let name = name.display();
            self.doubts.push(format!(
                "Files outside the sparse checkout differ, such as `{name}`, and were not compared."
            ));
        }
        Ok(())
    }

    /// Copies the files that git ignores and that may be sources, such as extracted `source-crs`,
    /// so that they count as unchanged. The result has those that the revision tracks.
    pub fn add_ignored_files(
        &self,
        is_read: impl Fn(&Path) -> bool,
    ) -> anyhow::Result<Vec<PathBuf>> {
        let mut tracked = Vec::new();
        let mut command = git(&self.top);
        let names = output(command.args([
            "ls-files",
            "-z",
            "--others",
            "--ignored",
            "--exclude-standard",
        ]))?;
        for name in names.split(|&byte| byte == 0).filter(|it| !it.is_empty()) {
            // An ignored clone is listed as one directory.
            let originals = if name.ends_with(b"/") {
                files::files_below(&self.top.join(path_of(name)), &mut Report::default())
            } else {
                vec![self.top.join(path_of(name))]
            };
            for original in originals {
                let is_source = files::has_data_extension(&original)
                    || original.as_os_str().as_bytes().ends_with(b".env")
                    || is_read(&original);
                let (name, target) = (original.strip_prefix(&self.top)?, self.locate(&original));
                if !is_source || !original.is_file() || leads_through_link(&self.copy, name) {
                    continue;
                }
                if target.exists() {
                    tracked.push(original);
                } else {
                    fs::create_dir_all(target.parent().unwrap_or(&target))
                        .and_then(|()| fs::copy(&original, &target))
                        .with_context(|| format!("cannot copy `{}`", name.display()))?;
                }
            }
        }
        Ok(tracked)
    }
}

/// The resolved paths of the files that a sparse checkout lacks, in the repository of a directory.
pub fn left_out_by_sparse_checkout(directory: &Path) -> BTreeSet<PathBuf> {
    let Some(top) = files::repository_of(&Disk::default(), directory) else {
        return BTreeSet::new();
    };
    // Without git there is no sparse checkout.
    let names = left_out(top).unwrap_or_default();
    names.iter().map(|name| top.join(name)).collect()
}

fn left_out(top: &Path) -> anyhow::Result<BTreeSet<PathBuf>> {
    let mut names = BTreeSet::new();
    for entry in output(git(top).args(["ls-files", "-t", "-z"]))?.split(|&byte| byte == 0) {
        let name = entry
            .strip_prefix(b"S ")
            .map(|it| path_of(it).to_path_buf());
        names.extend(name.filter(|name| top.join(name).symlink_metadata().is_err()));
    }
    Ok(names)
}

/// The revision may have a link where the working tree has a directory.
fn leads_through_link(copy: &Path, name: &Path) -> bool {
    let target = copy.join(name);
    let mut way = target.ancestors().take(name.components().count());
    way.any(Path::is_symlink)
}

/// The commit of each submodule in a command's index.
fn submodules(mut git: Command) -> anyhow::Result<BTreeMap<PathBuf, OsString>> {
    let mut commits = BTreeMap::new();
    for entry in output(git.args(["ls-files", "--stage", "-z"]))?.split(|&byte| byte == 0) {
        // A submodule is `160000 COMMIT 0<tab>PATH`.
        let Some(entry) = entry.strip_prefix(b"160000 ") else {
            continue;
        };
        let mut fields = entry.splitn(3, |byte| b" \t".contains(byte));
        if let (Some(commit), Some(path)) = (fields.next(), fields.nth(1)) {
            commits.insert(path_of(path).into(), OsStr::from_bytes(commit).into());
        }
    }
    Ok(commits)
}

fn has_commit(repository: &Path, commit: &OsStr) -> bool {
    output(git(repository).args(["cat-file", "-e"]).arg(commit)).is_ok()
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
