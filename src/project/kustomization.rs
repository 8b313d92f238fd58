//! A kustomization with its generators, as `kustomize build --enable-alpha-plugins` gives it.

use std::path::Path;
use std::sync::Mutex;

use super::build::Build;
use super::original;
use super::root::Root;
use super::shipped::Shipped;
use super::workspace::Workspace;
use crate::api::kube::object::function_annotation;
use crate::diagnostic::{Code, Diagnostic, Report, Span};
use crate::generate::config::allowed_warnings;
use crate::kustomize::{self, Builder, Generators, Purpose, Reason, Stop};
use crate::yaml::Node;

/// What the generators of one build have said.
#[derive(Default)]
struct Generated {
    report: Report,
    other_plugins: Vec<Node>,
}

/// The build of a resolved directory, whose objects are in kustomize's order.
pub(super) fn build(workspace: &Workspace, directory: &Path) -> Build {
    let (shipped, mut generated, errors) = match in_process(workspace, directory) {
        Ok(built) => built,
        Err(reason) => hand_over(workspace, directory, &reason),
    };
    let is_patch = |error: &&Diagnostic| error.code == Code::InvalidPatch;
    let (patch_errors, mut errors): (Vec<_>, Vec<_>) = errors.iter().partition(is_patch);
    // A patch that misses what a broken part would have made is no mistake of its own.
    let is_explained = generated.report.has_errors() || !errors.is_empty();
    let other_plugins = Vec::from_iter(generated.other_plugins.iter().map(not_run));
    if !is_explained && !patch_errors.is_empty() {
        errors.extend(patch_errors);
        errors.extend(&other_plugins);
    }
    for error in errors {
        generated.report.push(error.clone());
    }
    let root = Root::Kustomization(directory.into());
    Build {
        other_plugins,
        ..Build::new(&root, shipped, generated.report)
    }
}

/// The objects, and the errors that are not the generators'.
type Built = (Vec<Shipped>, Generated, Vec<Diagnostic>);

fn in_process(workspace: &Workspace, directory: &Path) -> Result<Built, Reason> {
    let engine = workspace.engine;
    let shared = Mutex::default();
    let run = |generator: &Node, base: &Path| generate(workspace, generator, base, &shared);
    let builder = Builder::new(engine.files, &engine.program.settings, Purpose::Build(&run));
    let built = builder.build_with_origins(directory, Span::NONE);
    let mut errors = builder.into_errors();
    let mut objects = Vec::new();
    match built {
        Ok(built) => objects = built,
        Err(Stop::Error(error)) => errors.push(error),
        Err(Stop::HandOver(reason)) if errors.is_empty() => return Err(reason),
        Err(Stop::HandOver(_)) => {}
    }
    kustomize::sort_like_kustomize(&mut objects, |(object, _)| object);
    let shipped = objects.into_iter().map(|(object, origin)| Shipped {
        object,
        origin: Some(origin),
    });
    let generated = shared.into_inner().expect("no thread panics");
    Ok((shipped.collect(), generated, errors))
}

/// The objects of a resolved directory, if it is sound and needs no other program.
pub(super) fn objects_in_process(workspace: &Workspace, directory: &Path) -> Option<Vec<Node>> {
    let (shipped, generated, errors) = in_process(workspace, directory).ok()?;
    let is_sound = errors.is_empty() && !generated.report.has_errors();
    is_sound.then(|| Vec::from_iter(shipped.into_iter().map(|it| it.object)))
}

fn generate(
    workspace: &Workspace,
    generator: &Node,
    base: &Path,
    generated: &Mutex<Generated>,
) -> Vec<Node> {
    if kustomize::is_for_other_plugin(generator) {
        let mut generated = generated.lock().expect("no thread panics");
        generated.other_plugins.push(generator.clone());
        return Vec::new();
    }
    let output = workspace.generate(generator, base);
    let report = &mut generated.lock().expect("no thread panics").report;
    report.append(output.report.clone());
    warn_if_function(generator, report);
    output.objects.clone()
}

fn not_run(config: &Node) -> Diagnostic {
    let message = "this configures another kustomize plugin, which is never run here";
    let help = "build with kustomize and that plugin, and give its output to `check -` or `diff`";
    let error = Code::KustomizeFailed.at(config["kind"].span.or(config.span), message);
    error.help(help).said_once()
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

fn hand_over(workspace: &Workspace, directory: &Path, reason: &Reason) -> Built {
    let engine = workspace.engine;
    let shared = Mutex::new(Generated::default());
    let generators = Generators {
        run: &|generator, base| generate(workspace, generator, base, &shared),
        recover: &|generator, base| {
            let report = &mut shared.lock().expect("no thread panics").report;
            original::recover(generator, engine.files, base, report)
        },
    };
    let built = engine
        .program
        .build_with_generators(engine.files, directory, reason, generators);
    let generated = shared.into_inner().expect("no thread panics");
    // kustomize may have failed on what a broken generator has not made.
    if generated.report.has_errors() {
        return (Vec::new(), generated, Vec::new());
    }
    let (mut shipped, mut errors) = (Vec::new(), Vec::new());
    match built {
        Ok(objects) => {
            shipped.extend(objects.into_iter().map(|object| Shipped {
                object,
                origin: None,
            }));
        }
        Err(error) => {
            errors.push(other_transformer(workspace, directory, &generated).unwrap_or(error))
        }
    }
    (shipped, generated, errors)
}

/// The error for a transformer or validator that needs another plugin, of which kustomize says
/// only that it has found no program.
fn other_transformer(
    workspace: &Workspace,
    directory: &Path,
    generated: &Generated,
) -> Option<Diagnostic> {
    for listing in workspace.graph.with_bases(directory) {
        for config in workspace.graph.configs(&listing, &mut Report::default()) {
            let is_same = |it: &Node| it.object_kind() == config.document.object_kind();
            if kustomize::is_for_other_plugin(&config.document)
                && !generated.other_plugins.iter().any(is_same)
            {
                return Some(not_run(&config.document));
            }
        }
    }
    None
}
