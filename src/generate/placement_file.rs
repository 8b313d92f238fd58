//! Placements that the user wrote, which are emitted as they are.

use crate::api::kube::names;
use crate::api::kube::object::{expand_lists, is_object_list};
use crate::api::ocm::api::PlacementKind;
use crate::api::ocm::suspect::check_selectors;
use crate::diagnostic::{Code, Diagnostic, Report, Result, or_list};
use crate::generate::config::Generator;
use crate::generate::manifest::Loader;
use crate::yaml::{Node, Str};

/// The first placement of the generator's kind in a file.
pub(super) fn read(
    path: &Str,
    generator: &Generator,
    loader: &Loader,
    report: &mut Report,
) -> Result<Node> {
    let documents = loader
        .boundary
        .documents(loader.files, &path.value, path.span)?;
    let mut objects = expand_lists(&documents, is_object_list);
    let kind = generator.placement_kind.name();
    let is_placement = |object: &Node| PlacementKind::named(object.object_kind()).is_some();
    let of_own_kind = objects
        .iter()
        .position(|object| object.object_kind() == kind);
    let Some(index) = of_own_kind.or_else(|| objects.iter().position(is_placement)) else {
        let error = Code::InvalidPlacementFile.at(path.span, format!("`{path}` holds no {kind}"));
        return Err(error.help("name a file that does"));
    };
    let placement = objects.remove(index);
    check_bindable(&placement, generator).map_err(|error| error.or_at(path.span))?;
    if !objects.is_empty() {
        report.push(unused_documents(path, kind, &objects));
    }
    check_selectors(&placement, report);
    Ok(placement)
}

/// Checks that the generator's bindings can refer to a placement.
fn check_bindable(object: &Node, generator: &Generator) -> Result<()> {
    let invalid = |node: &Node, message: String, help: &str| {
        Err(Code::InvalidPlacementFile.at(node.span, message).help(help))
    };
    let (kind, written_kind) = (generator.placement_kind.name(), object.object_kind());
    if written_kind != kind {
        let message = format!("this is a {written_kind}, but the generator uses {kind}s");
        let help = "`placementPath` takes a Placement, and `placementRulePath` a PlacementRule";
        return invalid(&object["kind"], message, help);
    }
    if object.placement_kind().is_none() {
        let message = format!("a binding cannot refer to a {kind} of this `apiVersion`");
        let help = format!("write `{}`", generator.placement_kind.api_version());
        return invalid(&object["apiVersion"], message, &help);
    }
    if !names::is_subdomain(object.name()) {
        let message = format!("this {kind} has no valid `metadata.name`");
        return invalid(object, message, names::SUBDOMAIN_RULE);
    }
    let namespace = &generator.namespace;
    if object.namespace() != namespace.value && !namespace.is_empty() {
        let message = format!("this {kind} is not in the generator's namespace");
        let help = format!("set `metadata.namespace` to `{namespace}`; a binding reaches no other");
        return invalid(&object["metadata"], message, &help);
    }
    Ok(())
}

fn unused_documents(path: &Str, kind: &str, unused: &[Node]) -> Diagnostic {
    let names: Vec<String> = unused
        .iter()
        .map(|object| object.identity().to_string())
        .collect();
    let names = or_list(&names.iter().map(String::as_str).collect::<Vec<_>>());
    let message = format!("only the first {kind} of `{path}` is used, not {names}");
    Code::UnusedDocument
        .at(path.span, message)
        .help("move the others to a file that the kustomization lists under `resources`")
}
