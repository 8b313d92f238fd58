//! Refusing to generate where kpt has kept a source from the function, or may have.
//!
//! `.krmignore` keeps out whole files, and `selectors` and `exclude` keep out single documents.
//! Neither leaves a trace in the items, so only the disk or the user can say what is missing.

use std::path::Path;

use rustc_hash::FxHashSet;

use super::package::Package;
use crate::diagnostic::{Code, Report, Result, Span};
use crate::files::{self, Files};
use crate::generate::config::{self, Manifest};
use crate::kustomize;
use crate::project::kpt::bookkeeping;
use crate::project::kpt::sources::is_source;
use crate::yaml::{self, Node};

/// The annotations with which a generator's author vouches for what the function cannot see.
const NOTHING_IGNORED: &str = "generator.policy.open-cluster-management.io/nothing-ignored";
const NOTHING_UNSELECTED: &str = "generator.policy.open-cluster-management.io/nothing-unselected";

/// Refuses a file of the package if the disk shows that `selectors` left out a source in it.
pub(super) fn check_file(package: &Package, file: &Path) -> Result<()> {
    if !package.host.has_selectors {
        return Ok(());
    }
    let Some(stored) = package.stored() else {
        return Ok(());
    };
    // An earlier function may have made the file.
    let Ok(found) = stored.disk.tree.resolve(file) else {
        return Ok(());
    };
    let mut passed = FxHashSet::default();
    for &index in package.items_in(file) {
        passed.insert(bookkeeping::index(&package.items[index]));
    }
    let documents = stored.disk.documents(&found, Span::NONE)?;
    for (position, document) in documents.iter().enumerate() {
        if is_source(document) && !passed.contains(&position) {
            let message = "the generator reads this, but kpt did not pass it to the function";
            let help = "change the function's `selectors` or `exclude` so that it gets this too";
            return Err(Code::WithheldSource.at(document.span, message).help(help));
        }
    }
    Ok(())
}

/// Without the disk, refuses a generator if `selectors` may have left out any of its sources.
pub(super) fn check_selectors(config: &Node) -> Result<()> {
    if states(config, NOTHING_UNSELECTED) {
        return Ok(());
    }
    let message = "the function cannot see the package's directory, so it cannot tell whether \
        `selectors` or `exclude` left out part of a source";
    let help = format!(
        "remove them, pass the directory with `-C DIR`, or, if they let every source through, \
         annotate the generator with `{NOTHING_UNSELECTED}: \"true\"`"
    );
    let error = Code::WithheldSource.at(config.span, message);
    Err(error.help(help).said_once())
}

/// Without the disk, refuses each path whose meaning an ignored file would change.
///
/// `file` is the generator's own, and its paths start at `base`.
pub(super) fn check_ignored(
    config: &Node,
    file: Option<&Path>,
    base: &Path,
    files: &Files,
    report: &mut Report,
) {
    if states(config, NOTHING_IGNORED) {
        return;
    }
    // Generating reports whatever else is wrong with the generator.
    let Some(generator) = config::resolve(config, &mut Report::default()) else {
        return;
    };
    let manifests = Vec::from_iter(generator.manifests());
    for manifest in &manifests {
        report.accept(check_directory(manifest, base, files));
    }
    if let Some(file) = file {
        report.accept(check_base(&manifests, file, base, files));
    }
}

/// A kustomization names each of its files, so one that is missing from it is noticed.
fn check_directory(manifest: &Manifest, base: &Path, files: &Files) -> Result<()> {
    let path = &manifest.path;
    let Ok(found) = files.resolve(base, &path.value, path.span) else {
        return Ok(());
    };
    if !found.is_directory() || kustomize::find_file(files, &found.path).is_some() {
        return Ok(());
    }
    let message = format!(
        "the function cannot see the package's directory, so it cannot tell whether `.krmignore` \
         hides a file in `{path}`"
    );
    let error = Code::WithheldSource.at(path.span, message);
    Err(error.help(format!("list its files, {}", ways_to_rule_out_ignoring())))
}

/// An ignored kustomization that lists the generator would make its paths start elsewhere.
fn check_base(manifests: &[&Manifest], file: &Path, base: &Path, files: &Files) -> Result<()> {
    let Some(first) = manifests.first() else {
        return Ok(());
    };
    for directory in file.ancestors().skip(1) {
        if directory == base {
            break;
        }
        let is_there = |each: &&Manifest| {
            let path = directory.join(&each.path.value);
            files.tree.resolve(&path).is_ok()
        };
        if manifests.iter().all(is_there) && kustomize::find_file(files, directory).is_none() {
            let name = files::display(directory);
            let message = format!(
                "the function cannot see the package's directory, so it cannot tell whether \
                 `.krmignore` hides a kustomization in `{name}`, where this path would then start"
            );
            let help = format!(
                "take it out of `.krmignore`, {}",
                ways_to_rule_out_ignoring()
            );
            return Err(Code::WithheldSource.at(first.path.span, message).help(help));
        }
    }
    Ok(())
}

fn ways_to_rule_out_ignoring() -> String {
    format!(
        "pass the package's directory with `-C DIR`, or, if nothing there is ignored, annotate \
         the generator with `{NOTHING_IGNORED}: \"true\"`"
    )
}

fn states(config: &Node, annotation: &str) -> bool {
    yaml::boolean(config.annotations()[annotation].text()) == Some(true)
}
