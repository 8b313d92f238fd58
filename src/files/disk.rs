//! The real file system.

use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Component, Path, PathBuf};

use super::boundary::Boundary;
use super::paths::shortest;
use super::text::{MAX_MANIFEST_VALUES, decode, read_bytes};
use super::tree::{EntryKind, Resolved, Tree, unreadable};
use crate::diagnostic::{Report, Result, Sources, Span};
use crate::work::Memo;
use crate::yaml::{self, Node};

/// The disk, remembering where directories lead so that resolving a file costs one system call.
#[derive(Default)]
pub struct Disk {
    directories: Memo<OsString, Option<PathBuf>>,
}

fn entry(path: PathBuf, metadata: &Metadata) -> Resolved {
    let kind = match metadata {
        _ if metadata.is_file() => EntryKind::File,
        _ if metadata.is_dir() => EntryKind::Directory,
        _ => EntryKind::Special,
    };
    Resolved {
        path,
        kind,
        size: metadata.len(),
    }
}

impl Disk {
    /// A disk that knows the working directory, which the system reports with its links resolved.
    pub fn starting_at(working_directory: &Path) -> Self {
        let disk = Self::default();
        disk.directories
            .once(working_directory.into(), || Some(working_directory.into()));
        disk
    }

    fn directory(&self, path: &Path) -> Option<PathBuf> {
        let resolve = || {
            self.resolve(path)
                .ok()
                .filter(Resolved::is_directory)
                .map(|directory| directory.path)
        };
        self.directories.recursive(path.into(), resolve)
    }
}

impl Tree for Disk {
    fn resolve(&self, path: &Path) -> io::Result<Resolved> {
        // Each component is a level of recursion, so a path longer than the system takes goes
        // straight to it.
        let parent = path
            .parent()
            .filter(|_| path.as_os_str().len() < 1024)
            .and_then(|parent| self.directory(parent));
        match (parent, path.components().next_back()) {
            (Some(mut parent), Some(Component::ParentDir)) => {
                parent.pop();
                return Ok(Resolved::directory(parent));
            }
            (Some(mut path), Some(Component::Normal(name))) => {
                path.push(name);
                let metadata = fs::symlink_metadata(shortest(&path))?;
                if !metadata.is_symlink() {
                    return Ok(entry(path, &metadata));
                }
            }
            _ => {}
        }
        let path = fs::canonicalize(path)?;
        let metadata = fs::metadata(&path)?;
        Ok(entry(path, &metadata))
    }

    fn list(&self, directory: &Path) -> io::Result<Vec<OsString>> {
        let mut names = fs::read_dir(directory)?
            .map(|entry| Ok(entry?.file_name()))
            .collect::<io::Result<Vec<_>>>()?;
        names.sort();
        Ok(names)
    }

    fn load(&self, file: &Resolved, sources: &Sources) -> Result<Vec<Node>> {
        let (name, bytes) = read_bytes(file)?;
        yaml::parse_within(&*decode(name, bytes, sources)?, MAX_MANIFEST_VALUES)
    }

    fn load_export(&self, file: &Resolved, sources: &Sources) -> Result<Vec<Node>> {
        let (name, bytes) = read_bytes(file)?;
        yaml::parse(&*decode(name, bytes, sources)?)
    }

    fn bytes(&self, file: &Resolved) -> Result<Vec<u8>> {
        Ok(read_bytes(file)?.1)
    }
}

/// The YAML and JSON files below a directory, sorted. Links to directories are followed, each
/// directory once. A link that leads out of `boundary` is an error.
pub fn data_files_below(
    root: &Path,
    boundary: Option<&Boundary>,
    report: &mut Report,
) -> Vec<PathBuf> {
    let (mut found, mut pending) = (Vec::new(), vec![root.to_path_buf()]);
    let mut walked: Vec<PathBuf> = Vec::new();
    while let Some(directory) = pending.pop() {
        let real = std::fs::canonicalize(&directory).unwrap_or_else(|_| directory.clone());
        if walked.iter().any(|earlier| real.starts_with(earlier)) {
            continue;
        }
        for below in files_below(&real, report) {
            if walked.iter().any(|earlier| below.starts_with(earlier)) {
                continue;
            }
            let path = directory.join(below.strip_prefix(&real).unwrap_or(&below));
            if !super::has_data_extension(&path) && !path.is_dir() {
                continue;
            }
            if let Some(boundary) = boundary
                && let Ok(target) = fs::canonicalize(&path)
                && !target.starts_with(root)
                && let Err(error) = boundary.check_in_repository(&target, &path, Span::NONE)
            {
                report.push(error);
            } else if path.is_dir() {
                pending.push(path);
            } else {
                found.push(path);
            }
        }
        walked.push(real);
    }
    found.sort();
    found
}

/// The files and links at or below a path. No link is followed. git's own directory is left out,
/// and so is another worktree that lies within.
pub fn files_below(root: &Path, report: &mut Report) -> Vec<PathBuf> {
    let mut walk = ignore::WalkBuilder::new(root);
    walk.standard_filters(false)
        .filter_entry(|entry| entry.file_name() != ".git" || !entry.path().is_dir());
    let mut found = Vec::new();
    for entry in walk.build() {
        match entry {
            Ok(entry)
                if entry
                    .file_type()
                    .is_some_and(|kind| kind.is_file() || kind.is_symlink()) =>
            {
                found.push(entry.into_path());
            }
            Ok(_) => {}
            Err(cause) => report.push(unreadable(root, &io::Error::other(cause))),
        }
    }
    let links = Vec::from_iter(found.extract_if(.., |path| path.ends_with(".git")));
    for link in links.iter().filter(|link| link.parent() != Some(root)) {
        // A submodule has such a file too, which leads to `modules/NAME`.
        let target = fs::read_to_string(link).unwrap_or_default();
        let holder = Path::new(target.trim_end()).parent();
        if holder.is_some_and(|holder| holder.ends_with("worktrees")) {
            found.retain(|path| !link.parent().is_some_and(|top| path.starts_with(top)));
        }
    }
    found
}
