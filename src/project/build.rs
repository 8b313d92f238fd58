//! A kustomization with its generators, as `kustomize build --enable-alpha-plugins` gives it.

use std::path::Path;
use std::sync::Mutex;

use crate::diagnostic::{Code, Report, Span};
use crate::generate::Engine;
use crate::kube::object::function_annotation;
use crate::kustomize::{self, Builder, Purpose, Reason, Stop};
use crate::yaml::Node;

/// The objects of a resolved directory, in kustomize's order; none if there is an error.
pub fn build(engine: Engine, directory: &Path, report: &mut Report) -> Vec<Node> {
    let shared = Mutex::new(Report::default());
    let run = |config: &Node, base: &Path| {
        let mut own = Report::default();
        if let Some(function) = function_annotation(config.annotations()) {
            let warning = Code::FunctionSkipped.at(
                function.key_span,
                "kustomize silently skips this generator without `--enable-exec`",
            );
            own.push(warning.help("pass that flag to kustomize; this build has run it"));
            own.silence(&crate::config::allowed_warnings(
                config,
                &mut Report::default(),
            ));
        }
        let objects = engine.generate(config, base, &mut own);
        shared.lock().expect("no thread panics").append(own);
        objects
    };
    let built = Builder::new(engine.files, &engine.program.settings, Purpose::Build(&run))
        .build(directory, Span::NONE);
    let mut own = shared.into_inner().expect("no thread panics");
    let objects = match built {
        Ok(mut objects) => {
            kustomize::sort_like_kustomize(&mut objects);
            objects
        }
        // A patch that misses what a broken generator would have made is no mistake of its own.
        Err(Stop::Error(_)) if own.has_errors() => Vec::new(),
        Err(Stop::Error(error)) => own.accept(Err(error)).unwrap_or_default(),
        Err(Stop::HandOver(reason)) => {
            own = Report::default();
            hand_over(engine, directory, &reason, &mut own)
        }
    };
    let objects = if own.has_errors() {
        Vec::new()
    } else {
        objects
    };
    report.append(own);
    objects
}

fn hand_over(engine: Engine, directory: &Path, reason: &Reason, report: &mut Report) -> Vec<Node> {
    // kustomize would leave out what these make and still succeed, and an answer with policies missing is a wrong one.
    for base in kustomize::with_bases(engine.files, directory) {
        let listed = kustomize::listed_configs(engine.files, &base, &mut Report::default());
        let common = kustomize::document(engine.files, &base).unwrap_or_default();
        for annotations in listed
            .iter()
            .map(|listed| listed.config.annotations())
            .chain([&common["commonAnnotations"]])
        {
            if let Some(function) = function_annotation(annotations) {
                let message = format!(
                    "this build needs kustomize, because of {}, and would have to enable functions there",
                    reason.what
                );
                let help = "run `kustomize build --enable-alpha-plugins --enable-exec` yourself; `preview -` reads its output";
                report.push(
                    Code::KustomizeFailed
                        .at(function.key_span, message)
                        .help(help),
                );
                return Vec::new();
            }
        }
    }
    let (objects, findings) =
        engine
            .program
            .build_with_plugin(engine.files, directory, reason, engine.root);
    report.adopt(findings);
    // The plugin's own errors say more than kustomize's echo of them.
    if report.has_errors() {
        Vec::new()
    } else {
        report.accept(objects).unwrap_or_default()
    }
}
