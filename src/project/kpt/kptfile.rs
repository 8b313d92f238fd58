//! Which generators a package's pipeline runs.

use std::path::{Path, PathBuf};

use crate::files::{self, Files};
use crate::yaml::Node;

/// The innermost package that holds a generator's file, if some Kptfile's pipeline runs that file.
pub fn package_running(files: &Files, generator: &Path) -> Option<PathBuf> {
    let mut innermost = None;
    for directory in generator.ancestors().skip(1) {
        let documents = files.documents_at(&directory.join("Kptfile"));
        let Some([kptfile, ..]) = documents.as_deref() else {
            continue;
        };
        let package = *innermost.get_or_insert(directory);
        let mut functions = kptfile["pipeline"].children().flat_map(Node::items);
        if functions.any(|function| runs(function, directory, generator)) {
            return Some(package.into());
        }
    }
    None
}

fn runs(function: &Node, package: &Path, generator: &Path) -> bool {
    let config_path = function["configPath"].text();
    if !config_path.is_empty() {
        return files::normalize(&package.join(config_path)) == generator;
    }
    // Without a configuration of its own, this program runs every generator among the items.
    let is_this_program = |field: &str| function[field].text().contains("policy-generator");
    is_this_program("exec") || is_this_program("image")
}
