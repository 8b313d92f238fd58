//! From a root to the objects that it ships.

use std::path::Path;

use super::build::Build;
use super::found::Generator;
use super::root::Root;
use super::shipped::Shipped;
use super::workspace::Workspace;
use super::{base, kustomization};
use crate::api::kube::object::{expand_lists, is_object_list};
use crate::diagnostic::{Code, Report, Result};
use crate::files::{Files, Resolved};
use crate::generate::{Engine, check_distinct};
use crate::project::kpt::sources::PackageSources;
use crate::yaml::{self, Node};

pub fn load(workspace: &Workspace, root: &Root) -> Build {
    let paths = match root {
        Root::Kustomization(directory) => return kustomization::build(workspace, directory),
        Root::Files(paths) => paths,
    };
    // The generators of a package share one view of it, and so each build by kustomize.
    let sources = PackageSources::new(workspace.engine.files);
    let kpt_files = Files::new(&sources, workspace.engine.files.sources);
    let (mut shipped, mut report) = (Vec::new(), Report::default());
    for path in paths {
        let documents = workspace.engine.files.export(&Resolved::file(path));
        let documents = rendered(workspace, documents.map(|it| it.to_vec()), &mut report);
        let file = Some((path.as_path(), &kpt_files));
        add_documents(workspace, &documents, file, &mut shipped, &mut report);
    }
    finish(root, shipped, report)
}

/// The same for what came through a pipe.
pub fn load_documents(workspace: &Workspace, parsed: Result<Vec<Node>>) -> Build {
    let (mut shipped, mut report) = (Vec::new(), Report::default());
    let documents = &rendered(workspace, parsed, &mut report);
    add_documents(workspace, documents, None, &mut shipped, &mut report);
    let mut build = finish(&Root::PIPE, shipped, report);
    for document in expand_lists(documents, is_object_list) {
        if document.makes_policies() {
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

/// The documents of a file or a pipe. Helm and kubectl accept a key that is repeated, so here it is
/// only a warning if its values agree. The Go generator does not accept one in a generator.
fn rendered(workspace: &Workspace, parsed: Result<Vec<Node>>, report: &mut Report) -> Vec<Node> {
    if let Err(error) = &parsed
        && error.code == Code::DuplicateKey
        && let Some(source) = workspace.engine.files.sources.get(error.span)
    {
        let (documents, warnings) = Report::gather(|it| yaml::parse_with_repeats(&source, it));
        if !documents.iter().flatten().any(Node::is_generator) {
            report.append(warnings);
            return report.accept(documents).unwrap_or_default();
        }
    }
    report.accept(parsed).unwrap_or_default()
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
        if document.makes_policies() {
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
        && generator.is_generator()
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
