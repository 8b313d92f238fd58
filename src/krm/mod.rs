//! The KRM function: a ResourceList in, a ResourceList out.

mod list;
mod locate;
mod package;
mod reconcile;

pub use list::is_resource_list;
pub use locate::name_the_file;

use std::path::Path;

use crate::diagnostic::{Code, Finding, Report, Source};
use crate::files::Files;
use crate::generate::Engine;
use crate::kpt::bookkeeping;
use crate::project::{Start, original};
use crate::yaml::Node;
use list::{Edits, ResourceList};
use package::Package;

/// The function's answer. If there is an error, the list holds the input items unchanged.
pub struct Answer {
    pub list: String,
    pub findings: Vec<Finding>,
}

/// Runs the generator that is the `functionConfig` of the list in `source`, or else those among its items.
pub fn run(engine: Engine, source: &Source, root: &Node, start: Start) -> Answer {
    let mut report = Report::default();
    let list = ResourceList::new(source, root, &mut report);
    let (edits, findings) = if list
        .items
        .iter()
        .any(|item| bookkeeping::path(item).is_some())
    {
        let package = Package::new(&list, engine.files, start);
        let files = Files::new(&package, engine.files.sources);
        let edits = reconcile::render(
            Engine {
                files: &files,
                ..engine
            },
            &list,
            &package,
            &mut report,
        );
        (
            edits,
            locate::findings(report, &list, &package, engine.files.sources),
        )
    } else {
        let edits = from_disk(engine, &list, start.directory(), &mut report);
        (edits, report.findings(engine.files.sources))
    };
    let edits = if findings.iter().any(Finding::is_error) {
        Edits::default()
    } else {
        edits
    };
    Answer {
        list: list.write(&edits, &findings),
        findings,
    }
}

/// kustomize's items are not files, so manifests come from disk, and the output needs no marks.
fn from_disk(engine: Engine, list: &ResourceList, base: &Path, report: &mut Report) -> Edits {
    let recover =
        |config: &Node| match crate::kube::object::function_annotation(config.annotations()) {
            Some(_) if crate::kustomize::find_file(engine.files, base).is_some() => {
                original::recover(config, engine.files, base, report)
            }
            _ => config.clone(),
        };
    let configs: Vec<Node> = list.generators().into_iter().map(recover).collect();
    if configs.is_empty() {
        report.push(no_generator(list));
    }
    Edits {
        added: engine.generate_all(&configs, base, report),
        ..Edits::default()
    }
}

fn no_generator(list: &ResourceList) -> crate::diagnostic::Diagnostic {
    Code::NotAGenerator
        .at(
            list.config["kind"].span.or(list.source.span),
            "neither the `functionConfig` nor any item is a PolicyGenerator",
        )
        .help("name the generator as the function's configuration, or add it to the package; to stop using it, remove the function and `generated/`")
}
