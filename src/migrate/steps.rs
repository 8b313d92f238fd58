//! Writing a plan in an order in which no policy loses a cluster, wherever it is cut short.
//!
//! Set bindings go first. A file whose rules others depend on then passes through two interim texts
//! that hold both the rules and their Placements, so that the others can change in between.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use super::edit::TextEdit;
use super::pending::FileChange;
use super::units::Unit;
use crate::files::transaction::{self, FileContent, FileStep};
use crate::files::{self, Files, Resolved};
use crate::yaml;

/// A generator cannot make both kinds of placement, so meanwhile it must not build at all.
const UNFINISHED: &str = "\n} unfinished: run the same `policy-generator migrate --write` again\n";

/// What is added to a file's old text and then to its new one, until all other files have changed.
pub struct Interim {
    path: PathBuf,
    after_old: String,
    after_new: String,
}

/// `added_edits` are those that add set bindings.
pub(super) fn interims(files: &Files, units: &[&Unit], added_edits: &[TextEdit]) -> Vec<Interim> {
    let mut by_file: BTreeMap<&Path, Interim> = BTreeMap::new();
    for unit in units.iter().filter(|unit| unit.is_shared) {
        let interim = by_file.entry(&unit.file).or_insert_with(|| Interim {
            path: unit.file.clone(),
            after_old: "\n".into(),
            after_new: "\n".into(),
        });
        match &unit.translation {
            Some(placement) => {
                yaml::emit_document(placement, &mut interim.after_old);
                yaml::emit_document(&unit.document, &mut interim.after_new);
            }
            None => {
                interim.after_old += UNFINISHED;
                interim.after_new += UNFINISHED;
            }
        }
    }
    // A file that carries its own set binding needs it as soon as it has a Placement.
    for edit in added_edits {
        if let Some(interim) = files
            .path_of(edit.span)
            .and_then(|path| by_file.get_mut(path.as_path()))
        {
            interim.after_old += &edit.text;
        }
    }
    by_file.into_values().collect()
}

/// Makes the changes. `paths` are the resolved ones that the user named.
pub fn write(changes: &[FileChange], interims: &[Interim], paths: &[Resolved]) -> io::Result<()> {
    let by_path: BTreeMap<&Path, &FileChange> = changes
        .iter()
        .map(|change| (change.path.as_path(), change))
        .collect();
    let shared: BTreeSet<&Path> = interims
        .iter()
        .map(|interim| interim.path.as_path())
        .collect();
    let (shared_changes, plain): (Vec<_>, Vec<_>) = changes
        .iter()
        .partition(|change| shared.contains(change.path.as_path()));
    let mut sequence = Sequence::default();
    for change in plain.iter().filter(|change| change.is_preparation) {
        sequence.push(change, &change.new)?;
    }
    for interim in interims {
        let change = by_path[interim.path.as_path()];
        sequence.push(
            change,
            &[
                change.old.as_deref().unwrap_or_default(),
                &interim.after_old,
            ]
            .concat(),
        )?;
    }
    for interim in interims {
        let change = by_path[interim.path.as_path()];
        sequence.push(change, &[change.new.as_str(), &interim.after_new].concat())?;
    }
    for change in plain
        .iter()
        .filter(|change| !change.is_preparation)
        .chain(&shared_changes)
    {
        sequence.push(change, &change.new)?;
    }
    if sequence.steps.is_empty() {
        return Ok(());
    }
    let all = changes.iter().map(|change| change.path.as_path());
    transaction::commit(common_directory(&paths[0], all), &sequence.steps)
}

/// The nearest directory at or above a path that holds all the files. The next run looks for the
/// journal from there.
fn common_directory<'a>(path: &'a Resolved, files: impl Iterator<Item = &'a Path>) -> &'a Path {
    let mut directory = path.nearest_directory();
    for file in files {
        directory = directory
            .ancestors()
            .find(|above| file.starts_with(above))
            .unwrap_or(directory);
    }
    directory
}

#[derive(Default)]
struct Sequence {
    steps: Vec<FileStep>,
    /// What each file holds after the steps so far.
    contents: BTreeMap<PathBuf, FileContent>,
}

impl Sequence {
    fn push(&mut self, change: &FileChange, text: &str) -> io::Result<()> {
        let before = match (self.contents.remove(&change.path), &change.old) {
            (Some(bytes), _) => Some(bytes),
            (None, Some(old)) => Some(unchanged_bytes(&change.path, old)?),
            (None, None) => None,
        };
        let after = FileContent(encode_like(
            before.as_ref().map_or(&[], |bytes| &bytes.0),
            text,
        ));
        self.contents.insert(change.path.clone(), after.clone());
        self.steps.push(FileStep {
            path: change.path.clone(),
            before,
            after,
        });
        Ok(())
    }
}

/// A file's bytes, which must still be the text that the plan was made from.
fn unchanged_bytes(path: &Path, text: &str) -> io::Result<FileContent> {
    let (name, bytes) = files::read_bytes(&Resolved::file(path))
        .map_err(|error| io::Error::other(error.message))?;
    if bytes != encode_like(&bytes, text) {
        return Err(io::Error::other(format!(
            "`{name}` has changed since it was read; nothing is written"
        )));
    }
    Ok(FileContent(bytes))
}

/// Text in the encoding, and with the byte order mark, of a file's old bytes.
fn encode_like(old: &[u8], text: &str) -> Vec<u8> {
    let (encoding, mark) = Encoding::for_bom(old).unwrap_or((encoding_rs::UTF_8, 0));
    let mut bytes = old[..mark].to_vec();
    if encoding == UTF_16LE {
        bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
    } else if encoding == UTF_16BE {
        bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes));
    } else {
        bytes.extend(text.bytes());
    }
    bytes
}
