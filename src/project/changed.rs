//! From files that have changed to the roots that are built from them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::inputs::Inputs;
use super::not_followed::NotFollowed;
use super::root::Root;
use super::roots::{Found, discover, discover_all};
use super::settings::SETTINGS_FILE;
use super::workspace::{Start, Workspace};
use crate::diagnostic::Report;
use crate::files::{self, Resolved};
use crate::work;

/// What some paths stand for.
#[derive(Default)]
pub struct Reached {
    pub found: Vec<Found>,
    /// The files that no root is built from, in a repository that has roots.
    pub unused: Vec<PathBuf>,
    pub not_followed: BTreeSet<NotFollowed>,
}

/// As [`discover`], but a file stands for each root of its repository that is built from it.
pub fn discover_users(workspace: &Workspace, paths: &[Resolved], report: &mut Report) -> Reached {
    let mut reached = Reached::default();
    let (files, mut searched): (Vec<_>, Vec<_>) =
        paths.iter().cloned().partition(|path| !path.is_directory());
    let mut all = Vec::new();
    let mut is_used = vec![false; files.len()];
    if let Some(top) = place_to_search(workspace, &files) {
        // What is wrong elsewhere in the repository is not about these files.
        all = discover(
            workspace,
            &[Resolved::directory(top)],
            &mut Report::default(),
        );
        all.retain(Found::holds_policies);
    }
    let has_roots = !all.is_empty();
    let inputs = work::map(&all, work::MANY, |found| Inputs::of(workspace, [found]));
    let bears_on_all = |file: &Resolved| {
        file.path.ends_with(SETTINGS_FILE) || workspace.settings.is_export(&file.path)
    };
    let changes_all = files.iter().any(bears_on_all);
    for (found, inputs) in all.into_iter().zip(inputs) {
        let mut uses_one = changes_all;
        for (file, is_used) in files.iter().zip(&mut is_used) {
            if inputs.include(&file.path) || bears_on_all(file) {
                (uses_one, *is_used) = (true, true);
            }
        }
        if uses_one {
            reached.found.push(found);
        }
    }
    let others = files
        .into_iter()
        .zip(is_used)
        .filter(|(_, is_used)| !is_used);
    let others = Vec::from_iter(others.map(|(file, _)| file));
    searched.extend(others.iter().cloned());
    let (mut found, mut not_followed) = discover_all(workspace, &searched, report);
    Inputs::drop_rendered(workspace, &found, &mut not_followed);
    reached.not_followed = not_followed;
    if has_roots {
        // A README may quote a generator, and is no YAML as a whole.
        found.retain(|found| !(found.has_unreadable_parts && is_other_text(&found.root)));
    }
    if has_roots && !others.is_empty() {
        let policies = found.iter().filter(|found| found.holds_policies());
        let inputs = Inputs::of(workspace, policies);
        let paths = others.into_iter().map(|file| file.path);
        reached.unused = paths.filter(|path| !inputs.include(path)).collect();
    }
    reached.found.extend(found);
    reached.found.sort_by(|a, b| a.root.cmp(&b.root));
    reached.found.dedup_by(|a, b| a.root == b.root);
    reached
}

fn is_other_text(root: &Root) -> bool {
    let name = root.path().as_os_str().to_ascii_lowercase();
    matches!(root, Root::Files(_))
        && root.path().extension().is_some()
        && !files::has_yaml_extension(name)
        && !files::has_json_extension(root.path())
}

/// The directory in which the users of some files are looked for, if they are.
fn place_to_search<'a>(workspace: &'a Workspace, files: &[Resolved]) -> Option<&'a Path> {
    let stands_alone = |file: &Resolved| {
        let found = discover(
            workspace,
            std::slice::from_ref(file),
            &mut Report::default(),
        );
        found.iter().any(Found::holds_policies)
    };
    match (&workspace.settings.root, workspace.start) {
        _ if files.is_empty() => None,
        (Some(root), Start::WorkingDirectory(_)) => Some(root),
        // Outside a repository, the working directory may be a whole home directory. And with `-C`,
        // a generator is run from there, whatever lists it.
        _ if files.iter().all(stands_alone) => None,
        (root, start) => Some(root.as_deref().unwrap_or(start.directory())),
    }
}
