//! Running a package's generators, and putting what they make into it.

use super::generators::Generators;
use super::list::{Edits, ResourceList};
use super::local_config;
use super::package::Package;
use super::reconcile::{HIDDEN_OUTPUT_HELP, Reconciler};
use super::tree::PackageTree;
use crate::config;
use crate::diagnostic::{Code, Report};
use crate::files::Files;
use crate::generate::Engine;
use crate::kpt::bookkeeping;

pub(super) fn render(
    engine: Engine,
    list: &ResourceList,
    package: &Package,
    report: &mut Report,
) -> Edits {
    let tree = PackageTree::new(package, engine.files);
    let files = &Files::new(&tree, engine.files.sources);
    let generators = Generators::new(Engine { files, ..engine }, list.config, package);
    if generators.running.is_empty() {
        report.push(list.no_generator());
    }
    let has_selectors = list.items.iter().any(bookkeeping::is_selected);
    let mut reconciler = Reconciler::new(package, &generators, report);
    for generator in &generators.running {
        if report.accept(generators.check_name(generator)).is_none() {
            continue;
        }
        let mut own = Report::default();
        let objects = generators.generate(generator, &mut own);
        let mut sources = tree.take_used();
        sources.extend(generator.item);
        local_config::warn(list.items, &sources, &mut own);
        if has_selectors && package.stored().is_none() && !reconciler.has_earlier_output() {
            let message = "`selectors` may hide earlier output, which would then be written twice";
            let warning = Code::OrphanedOutput.at(generator.config.span, message);
            own.push(warning.help(HIDDEN_OUTPUT_HELP));
        }
        own.accept(reconciler.put_all(&objects, generator));
        let allowed = config::allowed_warnings(&generator.config, &mut Report::default());
        own.silence(&allowed);
        report.append(own);
    }
    reconciler.finish(report)
}
