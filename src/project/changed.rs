//! From files that have changed to the roots that are built from them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::found::Found;
use super::inputs::Inputs;
use super::not_followed::NotFollowed;
use super::root::Root;
use super::roots::{discover, discover_all};
use super::settings::SETTINGS_FILE;
use super::suppliers;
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
    let (mut all, mut has_supplier) = (Vec::new(), false);
    let mut placements = Vec::new();
    let mut is_used = vec![false; files.len()];
    if let Some(top) = place_to_search(workspace, &files) {
        // What is wrong elsewhere in the repository is not about these files.
        let top = [Resolved::directory(top)];
        let discovery = discover_all(workspace, &top, &mut Report::default());
        all.extend(
            discovery
                .found
                .iter()
                .filter(|it| it.is_reviewed())
                .cloned(),
        );
        placements.extend(
            discovery
                .found
                .iter()
                .filter(|it| !it.is_empty() && !it.is_reviewed())
                .cloned(),
        );
        let supplied = Inputs::of(workspace, suppliers::may_supply(workspace, &discovery));
        for (file, is_used) in files.iter().zip(&mut is_used) {
            *is_used = supplied.include(&file.path);
            has_supplier |= *is_used;
        }
    }
    let has_roots = !all.is_empty();
    let inputs = work::map(&all, work::MANY, |found| Inputs::of(workspace, [found]));
    let bears_on_all = |file: &Resolved| {
        file.path.ends_with(SETTINGS_FILE) || workspace.settings.describes_fleet(&file.path)
    };
    let changes_all = has_supplier || files.iter().any(bears_on_all);
    let lent = suppliers::shared_objects_in(workspace, &all, &files);
    for (found, inputs) in all.into_iter().zip(inputs) {
        let mut uses_one = changes_all || suppliers::may_borrow(&found, &lent);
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
    let discovery = discover_all(workspace, &searched, report);
    reached.not_followed = discovery.not_followed.clone();
    let mut found = discovery.found.clone();
    // A directory does not show whether a generator elsewhere takes its templates.
    if let Some(top) = &workspace.settings.root
        && found.iter().any(is_only_templates)
    {
        let whole = discover_all(
            workspace,
            &[Resolved::directory(top)],
            &mut Report::default(),
        );
        let roots = whole.found.iter().filter(|it| it.is_reviewed());
        let roots = BTreeSet::from_iter(roots.map(|it| &it.root));
        found.retain(|it| !is_only_templates(it) || roots.contains(&it.root));
    }
    found.retain(|it| !it.is_empty() || it.is_reviewed());
    if has_supplier {
        found.extend(placements);
    }
    if has_roots {
        // A README may quote a generator, and is no YAML as a whole.
        found.retain(|found| !(found.has_unreadable_parts && is_other_text(&found.root)));
    }
    if has_roots && !others.is_empty() {
        let policies = found.iter().filter(|found| found.is_reviewed());
        let inputs = Inputs::of(workspace, policies);
        let paths = others.into_iter().map(|file| file.path);
        reached.unused = paths.filter(|path| !inputs.include(path)).collect();
    }
    reached.found.extend(found);
    reached.found.sort_by(|a, b| a.root.cmp(&b.root));
    reached.found.dedup_by(|a, b| a.root == b.root);
    reached
}

fn is_only_templates(found: &Found) -> bool {
    found.is_reviewed() && !found.holds_policies()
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
