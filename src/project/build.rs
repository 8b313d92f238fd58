//! A kustomization with its generators, as `kustomize build --enable-alpha-plugins` gives it.

use std::path::Path;
use std::sync::Mutex;

use super::shipped::{Build, Shipped};
use super::workspace::Workspace;
use crate::config::allowed_warnings;
use crate::diagnostic::{Code, Report, Result, Span};
use crate::kube::object::function_annotation;
use crate::kustomize::{self, Builder, Purpose, Reason, Stop};
use crate::yaml::Node;

/// The objects of a resolved directory, in kustomize's order.
pub(super) fn build(workspace: &Workspace, directory: &Path) -> Build {
    let engine = workspace.engine;
    let shared = Mutex::new(Report::default());
    let run = |generator: &Node, base: &Path| {
        let output = workspace.generate(generator, base);
        let mut report = shared.lock().expect("no thread panics");
        report.append(output.report.clone());
        warn_if_function(generator, &mut report);
        output.objects.clone()
    };
    let builder = Builder::new(engine.files, &engine.program.settings, Purpose::Build(&run));
    let built = builder.build_with_origins(directory, Span::NONE);
    let mut report = std::mem::take(&mut *shared.lock().expect("no thread panics"));
    match built {
        Ok(mut objects) => {
            kustomize::sort_like_kustomize(&mut objects, |(object, _)| object);
            let shipped = objects.into_iter().map(|(object, origin)| Shipped {
                object,
                origin: Some(origin),
            });
            Build::new(shipped.collect(), report)
        }
        Err(Stop::Error(error)) => {
            // A patch that misses what a broken generator would have made is no mistake of its own.
            if !report.has_errors() || error.code != Code::InvalidPatch {
                report.push(error);
            }
            Build::new(Vec::new(), report)
        }
        Err(Stop::HandOver(reason)) => hand_over(workspace, directory, &reason),
    }
}

fn warn_if_function(generator: &Node, report: &mut Report) {
    let Some(function) = function_annotation(generator.annotations()) else {
        return;
    };
    if !allowed_warnings(generator, &mut Report::default()).contains(&Code::FunctionSkipped) {
        let warning = Code::FunctionSkipped.at(
            function.key_span,
            "kustomize silently skips this generator without `--enable-exec`",
        );
        report.push(warning.help("pass that flag to kustomize; this build has run it"));
    }
}

fn hand_over(workspace: &Workspace, directory: &Path, reason: &Reason) -> Build {
    let engine = workspace.engine;
    let mut report = Report::default();
    let built = refuse_functions(workspace, directory, reason).and_then(|()| {
        engine
            .program
            .build_with_plugin(engine.files, directory, reason, engine.root, &mut report)
    });
    // The plugin's own errors say more than kustomize's echo of them.
    if report.has_errors() {
        return Build::new(Vec::new(), report);
    }
    let objects = report.accept(built).unwrap_or_default();
    Build::new(
        objects
            .into_iter()
            .map(|object| Shipped {
                object,
                origin: None,
            })
            .collect(),
        report,
    )
}

/// kustomize would leave out what a function makes and still succeed, and an answer with policies
/// missing is wrong.
fn refuse_functions(workspace: &Workspace, directory: &Path, reason: &Reason) -> Result<()> {
    for listing in workspace.graph.with_all_parts(directory) {
        let configs = workspace.graph.configs(&listing, &mut Report::default());
        let annotations = configs.iter().map(|config| config.document.annotations());
        let mut all = annotations.chain([&listing.document["commonAnnotations"]]);
        if let Some(function) = all.find_map(function_annotation) {
            let message = format!(
                "this build needs kustomize, because of {}, and would have to enable functions \
                 there",
                reason.what
            );
            let help = "run `kustomize build --enable-alpha-plugins --enable-exec` yourself; \
                `preview -` reads its output";
            return Err(Code::KustomizeFailed
                .at(function.key_span, message)
                .help(help));
        }
    }
    Ok(())
}
