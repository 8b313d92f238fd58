//! A kustomization with its generators, as `kustomize build --enable-alpha-plugins` gives it.

use std::path::Path;
use std::sync::Mutex;

use super::original;
use super::shipped::Shipped;
use super::workspace::Workspace;
use crate::api::kube::object::function_annotation;
use crate::diagnostic::{Code, Report, Span};
use crate::generate::config::allowed_warnings;
use crate::kustomize::{self, Builder, Generators, Purpose, Reason, Stop};
use crate::yaml::Node;

/// The objects of a resolved directory, in kustomize's order.
pub(super) fn build(workspace: &Workspace, directory: &Path) -> (Vec<Shipped>, Report) {
    let engine = workspace.engine;
    let shared = Mutex::new(Report::default());
    let run = |generator: &Node, base: &Path| generate(workspace, generator, base, &shared);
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
            (shipped.collect(), report)
        }
        Err(Stop::Error(error)) => {
            // A patch that misses what a broken generator would have made is no mistake of its own.
            if !report.has_errors() || error.code != Code::InvalidPatch {
                report.push(error);
            }
            (Vec::new(), report)
        }
        Err(Stop::HandOver(reason)) => hand_over(workspace, directory, &reason),
    }
}

fn generate(
    workspace: &Workspace,
    generator: &Node,
    base: &Path,
    report: &Mutex<Report>,
) -> Vec<Node> {
    let output = workspace.generate(generator, base);
    let mut report = report.lock().expect("no thread panics");
    report.append(output.report.clone());
    warn_if_function(generator, &mut report);
    output.objects.clone()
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

fn hand_over(workspace: &Workspace, directory: &Path, reason: &Reason) -> (Vec<Shipped>, Report) {
    let engine = workspace.engine;
    let shared = Mutex::new(Report::default());
    let generators = Generators {
        run: &|generator, base| generate(workspace, generator, base, &shared),
        recover: &|generator, base| {
            let mut report = shared.lock().expect("no thread panics");
            original::recover(generator, engine.files, base, &mut report)
        },
    };
    let built = engine
        .program
        .build_with_generators(engine.files, directory, reason, generators);
    let mut report = shared.into_inner().expect("no thread panics");
    // A patch that misses what a broken generator would have made is no mistake of its own.
    if report.has_errors() {
        return (Vec::new(), report);
    }
    let objects = report.accept(built).unwrap_or_default();
    let shipped = objects.into_iter().map(|object| Shipped {
        object,
        origin: None,
    });
    (shipped.collect(), report)
}
