//! Which generators a package's pipeline runs.

use std::path::{Path, PathBuf};

use crate::diagnostic::Span;
use crate::files::{self, Files};
use crate::yaml::Node;

fn read(files: &Files, directory: &Path) -> Option<Node> {
    let file = files.tree.resolve(&directory.join("Kptfile")).ok()?;
    files.documents(&file, Span::NONE).ok()?.first().cloned()
}

/// The directory of the innermost package that holds a generator's file, if some Kptfile's pipeline runs that file.
pub fn package_running(files: &Files, generator: &Path) -> Option<PathBuf> {
    let mut innermost = None;
    for directory in generator.ancestors().skip(1) {
        let Some(kptfile) = read(files, directory) else {
            continue;
        };
        let package = *innermost.get_or_insert(directory);
        let functions = kptfile["pipeline"].children().flat_map(Node::items);
        if functions
            .into_iter()
            .any(|function| runs(function, directory, generator))
        {
            return Some(package.into());
        }
    }
    None
}

/// Without a configuration of its own, this program runs every generator among the items.
fn runs(function: &Node, package: &Path, generator: &Path) -> bool {
    match function["configPath"].text() {
        "" => [&function["exec"], &function["image"]]
            .iter()
            .any(|program| program.text().contains("policy-generator")),
        path => files::normalize(&package.join(path)) == generator,
    }
}
