//! Changing several files so that an interruption can be undone.
//!
//! A journal of the steps is written first. Each step then replaces one file at once. If a step
//! fails, the earlier ones are undone in reverse; if the process is killed, the next run finds the
//! journal and does that.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};
use std::path::{Component, Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::paths::{display, relative};
use crate::files::interrupt;

const JOURNAL: &str = ".policy-generator-journal";

/// One replacement of one file. A file may be replaced several times in a row.
#[derive(Serialize, Deserialize)]
pub struct FileStep {
    pub path: PathBuf,
    /// `None` if the file does not exist yet.
    pub before: Option<FileContent>,
    pub after: FileContent,
}

#[derive(Clone, PartialEq)]
pub struct FileContent(pub Vec<u8>);

impl Serialize for FileContent {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for FileContent {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let decoded = BASE64_STANDARD.decode(String::deserialize(deserializer)?);
        decoded.map(Self).map_err(serde::de::Error::custom)
    }
}

/// Takes the steps in order, or none of them. `directory` is a resolved one above all their files.
pub fn commit(directory: &Path, steps: &[FileStep]) -> io::Result<()> {
    for step in steps.iter().filter(|step| step.path.exists()) {
        check_writable(&step.path).map_err(|cause| about(&step.path, cause))?;
    }
    let journal = directory.join(JOURNAL);
    interrupt::uninterrupted(|| {
        write_journal(&journal, directory, steps).map_err(|cause| about(&journal, cause))?;
        let result = take_steps(steps);
        if let Err(cause) = &result
            && undo(steps).is_err()
        {
            return Err(io::Error::other(format!(
                "{cause}; run the same command again to finish"
            )));
        }
        fs::remove_file(&journal).map_err(|cause| about(&journal, cause))?;
        result
    })
}

fn about(path: &Path, cause: io::Error) -> io::Error {
    io::Error::new(
        cause.kind(),
        format!("cannot write `{}`: {cause}", display(path)),
    )
}

/// Replacing a file needs only its directory's permission, which must not get around the file's
/// own.
fn check_writable(path: &Path) -> io::Result<()> {
    if fs::metadata(path)?.permissions().readonly() {
        return Err(io::Error::new(
            io::ErrorKind::PermissionDenied,
            "it is read-only",
        ));
    }
    OpenOptions::new().append(true).open(path).map(drop)
}

fn create_private(path: &Path) -> io::Result<File> {
    OpenOptions::new()
        .write(true)
        .create_new(true)
        .mode(0o600)
        .open(path)
}

fn write_journal(journal: &Path, directory: &Path, steps: &[FileStep]) -> io::Result<()> {
    let portable = |step: &FileStep| FileStep {
        path: relative(directory, &step.path),
        before: step.before.clone(),
        after: step.after.clone(),
    };
    let text = serde_json::to_vec(&steps.iter().map(portable).collect::<Vec<_>>())?;
    let written = create_private(journal)?.write_all(&text);
    if written.is_err() {
        fs::remove_file(journal)?;
    }
    written
}

/// Every new text is on disk before the first file changes, so a full disk changes none.
fn take_steps(steps: &[FileStep]) -> io::Result<()> {
    for (index, step) in steps.iter().enumerate() {
        let directory = step.path.parent().unwrap_or(&step.path);
        fs::create_dir_all(directory).map_err(|cause| about(directory, cause))?;
        stage(&step.path, index, &step.after).map_err(|cause| about(&step.path, cause))?;
    }
    for (index, step) in steps.iter().enumerate() {
        if read(&step.path)? != step.before {
            return Err(about(
                &step.path,
                io::Error::other("something else has changed it meanwhile"),
            ));
        }
        fs::rename(staging_path(&step.path, index), &step.path)
            .map_err(|cause| about(&step.path, cause))?;
    }
    Ok(())
}

fn staging_path(target: &Path, index: usize) -> PathBuf {
    target.with_file_name(format!(".policy-generator-step-{index}"))
}

/// Writes a file beside `target` with the target's owner and mode. A new file gets the owner of its
/// directory.
fn stage(target: &Path, index: usize, content: &FileContent) -> io::Result<()> {
    let path = staging_path(target, index);
    let mut file = match fs::metadata(target) {
        Ok(original) => {
            let file = create_private(&path)?;
            let own = file.metadata()?;
            if (own.uid(), own.gid()) != (original.uid(), original.gid()) {
                fchown(&file, Some(original.uid()), Some(original.gid()))?;
            }
            file.set_permissions(original.permissions())?;
            file
        }
        Err(_) => {
            let file = File::create_new(&path)?;
            let directory = fs::metadata(target.parent().unwrap_or(target))?;
            // Only root may give a file away. Anyone else's new file is rightly their own.
            let _ = fchown(&file, Some(directory.uid()), Some(directory.gid()));
            file
        }
    };
    file.write_all(&content.0)
}

fn read(path: &Path) -> io::Result<Option<FileContent>> {
    match fs::read(path) {
        Ok(bytes) => Ok(Some(FileContent(bytes))),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(cause),
    }
}

/// Goes back through the same states that the steps went through, as far as they came.
fn undo(steps: &[FileStep]) -> io::Result<()> {
    for (index, step) in steps.iter().enumerate().rev() {
        let staged = staging_path(&step.path, index);
        if staged.exists() {
            fs::remove_file(&staged)?;
        }
        if read(&step.path)?.as_ref() != Some(&step.after) {
            continue;
        }
        match &step.before {
            Some(before) => {
                stage(&step.path, index, before)?;
                fs::rename(staged, &step.path)?;
            }
            None => fs::remove_file(&step.path)?,
        }
    }
    Ok(())
}

/// The journal that a killed run of this user left at or above a resolved path, if there is one.
pub fn find_journal(path: &Path) -> Option<PathBuf> {
    let is_own =
        |file: fs::Metadata| file.is_file() && file.uid() == rustix::process::geteuid().as_raw();
    let mut candidates = path.ancestors().map(|directory| directory.join(JOURNAL));
    candidates.find(|journal| fs::symlink_metadata(journal).is_ok_and(is_own))
}

/// Puts the files of a journal back as they were, and removes it. A file that has been edited since
/// stays as it is.
pub fn recover(journal: &Path) -> io::Result<()> {
    let directory = journal.parent().unwrap_or(journal);
    // A journal that was cut short was never acted on.
    let mut steps: Vec<FileStep> = serde_json::from_slice(&fs::read(journal)?).unwrap_or_default();
    for step in &mut steps {
        let is_plain = step
            .path
            .components()
            .all(|part| matches!(part, Component::Normal(_)));
        step.path = directory.join(&step.path);
        let parent = step.path.parent().unwrap_or(directory);
        let parent = parent.canonicalize().unwrap_or_else(|_| parent.into());
        if !is_plain || !parent.starts_with(directory) || super::is_in_git_directory(&parent) {
            return Err(io::Error::other("it names a file outside its directory"));
        }
    }
    interrupt::uninterrupted(|| undo(&steps).and_then(|()| fs::remove_file(journal)))
}
