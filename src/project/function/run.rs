//! Telling the hosts apart, and answering each.

use std::cell::LazyCell;
use std::path::Path;

use super::list::{Edits, ResourceList};
use super::locate;
use super::package::Package;
use super::render::render;
use crate::api::kube::object::function_annotation;
use crate::diagnostic::{Finding, Report, Source};
use crate::generate::Engine;
use crate::kustomize;
use crate::project::Start;
use crate::project::original::Originals;
use crate::yaml::Node;

/// The function's answer. If there is an error, the list holds the input items unchanged.
pub struct FunctionOutput {
    pub list: String,
    pub findings: Vec<Finding>,
    /// The files of earlier output that no generator makes any more.
    pub pruned: Vec<String>,
}

/// Runs the generator that is the list's `functionConfig`, or else those among its items.
pub fn run(engine: Engine, source: &Source, root: &Node, start: Start) -> FunctionOutput {
    let mut report = Report::default();
    let list = ResourceList::new(source, root, &mut report);
    let sources = engine.files.sources;
    let (mut edits, findings) = if list.is_package() {
        let package = Package::new(&list, engine.files, start);
        let edits = render(engine, &list, &package, &mut report);
        (edits, locate::findings(report, &list, &package, sources))
    } else {
        let edits = generate_from_disk(engine, &list, start.directory(), &mut report);
        (edits, report.findings(sources))
    };
    if findings.iter().any(Finding::is_error) {
        edits = Edits::default();
    }
    FunctionOutput {
        list: list.write(&edits, &findings),
        findings,
        pruned: Vec::from_iter(edits.pruned),
    }
}

/// kustomize's items are not files, so manifests come from disk, and the output needs no marks.
fn generate_from_disk(
    engine: Engine,
    list: &ResourceList,
    base: &Path,
    report: &mut Report,
) -> Edits {
    let has_kustomization = kustomize::find_file(engine.files, base).is_some();
    let originals = LazyCell::new(|| Originals::listed_in(engine.files, base));
    let mut configs = Vec::new();
    for config in list.generators() {
        if has_kustomization && function_annotation(config.annotations()).is_some() {
            configs.push(originals.recover(config, report));
        } else {
            configs.push(config.clone());
        }
    }
    if configs.is_empty() {
        report.push(list.no_generator());
    }
    let mut edits = Edits {
        added: engine.generate_all(&configs, base, report),
        ..Edits::default()
    };
    if has_only_a_copy_of_config(list) {
        edits.removed.insert(0);
    }
    edits
}

/// With no resource to pass, kustomize passes a copy of the configuration as the one item. If that
/// came back, it would clash with a generator of the same name elsewhere in the build.
fn has_only_a_copy_of_config(list: &ResourceList) -> bool {
    let [item] = list.items else {
        return false;
    };
    let is_resource = item
        .annotations()
        .get("kustomize.config.k8s.io/id")
        .is_some();
    !is_resource
        && function_annotation(list.config.annotations()).is_some()
        && item.identity() == list.config.identity()
}
