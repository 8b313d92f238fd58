//! Running a package's generators, and putting what they make into it.

use std::collections::BTreeSet;

use super::earlier::GeneratorOutput;
use super::generators::PackageGenerators;
use super::list::{Edits, ResourceList};
use super::local_config;
use super::package::Package;
use super::reconcile::{HIDDEN_OUTPUT_HELP, Reconciler};
use super::tree::PackageTree;
use crate::diagnostic::{Code, Report};
use crate::files::Files;
use crate::generate::Engine;

pub(super) fn render(
    engine: Engine,
    list: &ResourceList,
    package: &Package,
    report: &mut Report,
) -> Edits {
    let tree = PackageTree::new(package, engine.files);
    let files = &Files::new(&tree, engine.files.sources);
    let generators = PackageGenerators::new(Engine { files, ..engine }, list.config, package);
    if generators.running.is_empty() {
        report.push(list.no_generator());
    }
    let mut made = Vec::new();
    let mut exposed = BTreeSet::new();
    for generator in &generators.running {
        if report.accept(generators.check_name(generator)).is_none() {
            continue;
        }
        let objects = generators.generate(generator, report);
        made.push(GeneratorOutput { generator, objects });
        let mut sources = tree.take_used();
        sources.extend(generator.item);
        sources.retain(|&index| local_config::is_exposed(&list.items[index]));
        if !generator.allows(Code::NotLocalConfig) {
            exposed.extend(sources);
        }
    }
    if local_config::is_asked_to_annotate(list.config) {
        return Edits {
            made_local: exposed,
            ..Edits::default()
        };
    }
    if let Some(warning) = local_config::warning(list.items, &exposed) {
        report.push(warning);
    }
    warn_of_hidden_output(package, &generators, report);
    let mut reconciler = Reconciler::new(package, &generators, &made, report);
    for each in &made {
        report.accept(reconciler.put_all(each));
    }
    reconciler.finish(report)
}

/// Without the disk, a first render looks just like one whose earlier output kpt has left out.
fn warn_of_hidden_output(package: &Package, generators: &PackageGenerators, report: &mut Report) {
    if !package.host.has_selectors || package.stored().is_some() {
        return;
    }
    for generator in &generators.running {
        let code = Code::OrphanedOutput;
        if package.names_in(&generator.owner.directory()).is_none() && !generator.allows(code) {
            let message = "`selectors` may hide earlier output, which would then be written twice";
            let warning = code.at(generator.config.span, message);
            report.push(warning.help(HIDDEN_OUTPUT_HELP).said_once());
        }
    }
}
