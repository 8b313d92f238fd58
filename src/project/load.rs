//! From a root to the objects that it ships.

use std::path::Path;

use super::build::Build;
use super::root::Root;
use super::roots::Generator;
use super::shipped::Shipped;
use super::workspace::Workspace;
use super::{base, kustomization};
use crate::api::kube::object::{expand_lists, is_object_list};
use crate::diagnostic::{Code, Report};
use crate::files::{Files, Resolved};
use crate::generate::{Engine, check_distinct};
use crate::project::kpt::sources::PackageSources;
use crate::yaml::Node;

pub fn load(workspace: &Workspace, root: &Root) -> Build {
    let paths = match root {
        Root::Kustomization(directory) => {
            let (shipped, report) = kustomization::build(workspace, directory);
            return Build::new(root, shipped, report);
        }
        Root::Files(paths) => paths,
    };
    // The generators of a package share one view of it, and so each build by kustomize.
    let sources = PackageSources::new(workspace.engine.files);
    let kpt_files = Files::new(&sources, workspace.engine.files.sources);
    let (mut shipped, mut report) = (Vec::new(), Report::default());
    for path in paths {
        let documents = workspace.engine.files.export(&Resolved::file(path));
        let documents = report.accept(documents).unwrap_or_default();
        let file = Some((path.as_path(), &kpt_files));
        add_documents(workspace, &documents, file, &mut shipped, &mut report);
    }
    finish(root, shipped, report)
}

/// The same for documents that came through a pipe.
pub fn load_documents(workspace: &Workspace, documents: &[Node]) -> Build {
    let (mut shipped, mut report) = (Vec::new(), Report::default());
    add_documents(workspace, documents, None, &mut shipped, &mut report);
    let mut build = finish(&Root::PIPE, shipped, report);
    for document in expand_lists(documents, is_object_list) {
        if document.is_generator() {
            let (file, base) = (None, None);
            build.found.generators.push(Generator {
                document,
                file,
                base,
            });
        } else {
            build.found.written.push(document);
        }
    }
    build
}

fn finish(root: &Root, shipped: Vec<Shipped>, mut report: Report) -> Build {
    let objects: Vec<Node> = shipped.iter().map(|each| each.object.clone()).collect();
    check_distinct(&objects, &mut report);
    Build::new(root, shipped, report)
}

/// Adds what the generators among the documents make, and the other documents as they are.
///
/// `file` is their file, with the tree that its generators read if kpt runs them.
fn add_documents(
    workspace: &Workspace,
    documents: &[Node],
    file: Option<(&Path, &Files)>,
    shipped: &mut Vec<Shipped>,
    report: &mut Report,
) {
    for document in expand_lists(documents, is_object_list) {
        if document.is_generator() {
            let objects = generate(workspace, &document, file, report);
            shipped.extend(
                objects
                    .into_iter()
                    .map(|object| Shipped::unchanged(object, Some(&document))),
            );
        } else if matches!(document.object_kind(), "" | "Kustomization") {
            let error = Code::InvalidManifest.at(document.span, "this is not a Kubernetes object");
            report.push(error.help(
                "give it a `kind`; as a source, name a kustomization's \
                directory, a generator file or rendered objects",
            ));
        } else {
            shipped.push(Shipped::unchanged(document, None));
        }
    }
}

fn generate(
    workspace: &Workspace,
    generator: &Node,
    file: Option<(&Path, &Files)>,
    report: &mut Report,
) -> Vec<Node> {
    let (path, kpt_files) = file.unzip();
    let Some(base) = report.accept(base::find(workspace, generator, path)) else {
        return Vec::new();
    };
    if base.is_under_kpt
        && let Some(files) = kpt_files
    {
        return Engine {
            files,
            ..workspace.engine
        }
        .generate(generator, &base.directory, report);
    }
    let output = workspace.generate(generator, &base.directory);
    report.append(output.report.clone());
    output.objects.clone()
}
