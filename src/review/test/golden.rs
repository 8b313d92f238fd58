//! Golden files. Users commit them, so what one means today must not change.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::digests::Digests;
use crate::api::compare::{self, ObjectChange};
use crate::api::secret;
use crate::diagnostic::{Code, Result, Span};
use crate::files::{self, Files};
use crate::kustomize;
use crate::project::{OWN_DIRECTORY, Root};
use crate::yaml::{self, Node};

const API_VERSION: &str = "generator.policy.open-cluster-management.io/v1";
const KIND: &str = "GoldenFile";
/// It is not `yaml`, so that no tool that applies a directory takes one for a source.
const EXTENSION: &str = ".golden";
const OF_KUSTOMIZATION: &str = "kustomization";

/// The directory with a golden file for each build.
pub fn directory(top: &Path) -> PathBuf {
    top.join(OWN_DIRECTORY).join("golden")
}

/// The directory with a directory of golden files for each cluster of `goldenOn`.
pub fn directory_of_clusters(top: &Path) -> PathBuf {
    top.join(OWN_DIRECTORY).join("received")
}

/// The golden file, in one of those directories, of a root that lies below `top`.
pub fn path_of(top: &Path, directory: &Path, root: &Root) -> PathBuf {
    let mut path = directory.join(files::relative(top, root.path()));
    if matches!(root, Root::Kustomization(_)) {
        path.push(OF_KUSTOMIZATION);
    }
    path.as_mut_os_string().push(EXTENSION);
    path
}

/// The path of the root that a file is the golden file of, if it is one.
pub fn root_of(top: &Path, file: &Path) -> Option<PathBuf> {
    let within: PathBuf = match file.strip_prefix(directory_of_clusters(top)) {
        Ok(within) => within.components().skip(1).collect(),
        Err(_) => file.strip_prefix(directory(top)).ok()?.into(),
    };
    let name = within.file_name()?.to_str()?.strip_suffix(EXTENSION)?;
    let mut path = top.join(&within).with_file_name(name);
    if name == OF_KUSTOMIZATION {
        path.pop();
    }
    Some(path)
}

/// The text for a build's objects, in which nothing depends on a secret's value.
///
/// `generated_secrets` gives the names under each `secretGenerator` of the build.
pub fn text_of(objects: &[Node], generated_secrets: impl FnOnce() -> Vec<String>) -> String {
    match secret::hide_name_hashes(objects, generated_secrets) {
        Some(mut objects) => {
            // The hashes had a say in the order.
            kustomize::sort_like_kustomize(&mut objects, |object| object);
            text_with(&objects, secret::mark_and_hide)
        }
        None => text_with(objects, secret::mark_and_hide),
    }
}

fn text_with(objects: &[Node], shown: impl Fn(&Node) -> Node) -> String {
    let mut text = format!(
        "# Written by `policy-generator test --update`.\napiVersion: {API_VERSION}\nkind: {KIND}\n"
    );
    for object in objects {
        yaml::emit_document(&shown(object), &mut text);
    }
    text
}

/// A golden file beside its build.
#[derive(Default)]
pub struct Comparison {
    /// How they differ in meaning.
    pub changes: Vec<ObjectChange>,
    /// Whether the file has digests of secrets, and so should be written anew.
    pub has_digests: bool,
}

/// Compares a golden file with a build's objects and their text; `None` if the file is missing.
pub fn compare(
    files: &Files,
    top: &Path,
    file: &Path,
    objects: &[Node],
    text: &str,
) -> Result<Option<Comparison>> {
    let Ok(found) = files.tree.resolve(file) else {
        return Ok(None);
    };
    if !found.path.starts_with(top) {
        let message = format!("`{}` leads out of the repository", files::display(file));
        return Err(Code::OutsideBoundary.at(Span::NONE, message));
    }
    if files.tree.bytes(&found)? == text.as_bytes() {
        return Ok(Some(Comparison::default()));
    }
    let documents = files.export(&found)?;
    let stored = objects_in(&documents)?;
    let digests = Digests::in_objects(stored);
    let text = match &digests {
        Some(digests) => text_with(objects, |it| secret::hide(&digests.put_into(it))),
        None => text.into(),
    };
    // Both are read from text, so that writing a value is no difference.
    let wanted = yaml::parse(&files.sources.add_derived("the build", text))?;
    Ok(Some(Comparison {
        changes: compare::compare(stored, objects_in(&wanted)?),
        has_digests: digests.is_some(),
    }))
}

pub fn write(top: &Path, file: &Path, text: &str) -> io::Result<()> {
    files::refuse_links(top, file)?;
    fs::create_dir_all(file.parent().unwrap_or(top))?;
    files::replace(file, text.as_bytes(), Permissions::from_mode(0o644))
}

/// Deletes a golden file, and the directories that it leaves empty.
pub fn delete(top: &Path, file: &Path) -> io::Result<()> {
    files::refuse_links(top, file)?;
    fs::remove_file(file)?;
    for parent in file.ancestors().skip(1).take_while(|it| *it != top) {
        if fs::remove_dir(parent).is_err() {
            break;
        }
    }
    Ok(())
}

/// The objects among a golden file's documents.
fn objects_in(documents: &[Node]) -> Result<&[Node]> {
    match documents.split_first() {
        Some((header, objects))
            if header.api_version() == API_VERSION && header.object_kind() == KIND =>
        {
            Ok(objects)
        }
        other => {
            let span = other.map_or(Span::NONE, |(header, _)| header.span);
            let message = "this is not a golden file in a form that this version knows";
            let help = "upgrade policy-generator, or write it anew with `test --update`";
            Err(Code::InvalidValue.at(span, message).help(help))
        }
    }
}
