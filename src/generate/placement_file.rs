//! Placements that the user wrote, which are emitted as they are.

use crate::config::Generator;
use crate::diagnostic::{Code, Diagnostic, Report, Result, or_list};
use crate::kube::names;
use crate::kube::object::{expand_lists, is_object_list};
use crate::kube::selector::{self, Dialect};
use crate::manifest::Loader;
use crate::ocm::api::PlacementKind;
use crate::ocm::placement_shape;
use crate::yaml::{Node, Str};

/// The first placement in a file.
pub(super) fn read(
    path: &Str,
    generator: &Generator,
    loader: &Loader,
    report: &mut Report,
) -> Result<Node> {
    let documents = expand_lists(
        &loader
            .boundary
            .documents(loader.files, &path.value, path.span)?,
        is_object_list,
    );
    let kind = generator.placement_kind.name();
    let invalid = |node: &Node, message: String| {
        Code::InvalidPlacementFile.at(node.span.or(path.span), message)
    };
    let Some(index) = documents
        .iter()
        .position(|document| PlacementKind::named(document.object_kind()).is_some())
    else {
        return Err(
            invalid(&Node::default(), format!("`{path}` holds no {kind}"))
                .help("name a file that does"),
        );
    };
    let (object, namespace) = (&documents[index], &generator.namespace);
    if object.object_kind() != kind {
        let error = invalid(
            &object["kind"],
            format!(
                "this is a {}, but the generator uses {kind}s",
                object.object_kind()
            ),
        );
        return Err(error
            .help("`placementPath` takes a Placement, and `placementRulePath` a PlacementRule"));
    }
    if object.placement_kind().is_none() {
        let error = invalid(
            &object["apiVersion"],
            format!("a binding cannot refer to a {kind} of this `apiVersion`"),
        );
        return Err(error.help(format!(
            "write `{}`",
            generator.placement_kind.api_version()
        )));
    }
    if !names::is_subdomain(object.name()) {
        return Err(
            invalid(object, format!("this {kind} has no valid `metadata.name`"))
                .help(names::SUBDOMAIN_RULE),
        );
    }
    if object.namespace() != namespace.value && !namespace.is_empty() {
        let error = invalid(
            object.get("metadata").unwrap_or(object),
            format!("this {kind} is not in the generator's namespace"),
        );
        return Err(error.help(format!(
            "set `metadata.namespace` to `{namespace}`; a binding reaches no other"
        )));
    }
    let unused: Vec<String> = (0..documents.len())
        .filter(|&other| other != index)
        .map(|other| documents[other].identity().to_string())
        .collect();
    if !unused.is_empty() {
        let unused = or_list(&unused.iter().map(String::as_str).collect::<Vec<_>>());
        let warning = Code::UnusedDocument.at(
            path.span,
            format!("only the first {kind} of `{path}` is used, not {unused}"),
        );
        report.push(
            warning
                .help("move the others to a file that the kustomization lists under `resources`"),
        );
    }
    check_selectors(object, report);
    Ok(object.clone())
}

fn check_selectors(object: &Node, report: &mut Report) {
    let spec = &object["spec"];
    if let Some(entry) = placement_shape::unknown_field(object) {
        let message = format!(
            "the hub refuses the unknown field `{}`, or drops it and selects more",
            entry.key
        );
        return report.push(
            Code::SuspectSelector
                .at(entry.key_span, message)
                .help("check its spelling and its indentation"),
        );
    }
    if spec.is_null() {
        report.push(
            Code::SuspectSelector
                .at(object.span, "the hub refuses a placement without a `spec`")
                .help("add one"),
        );
    }
    let required = spec["predicates"]
        .items()
        .iter()
        .map(|predicate| &predicate["requiredClusterSelector"]);
    let selectors =
        required.flat_map(|required| [&required["labelSelector"], &required["claimSelector"]]);
    let mut problems = Report::default();
    for node in selectors.chain([&spec["clusterSelector"]]) {
        let selector = selector::read(node, Dialect::Hub, &mut problems);
        selector
            .iter()
            .flat_map(|selector| selector.invalid_labels())
            .for_each(|error| problems.push(error));
    }
    for problem in problems.iter() {
        let message = format!(
            "the hub will not select what this says: {}",
            problem.message
        );
        report.push(Diagnostic {
            code: Code::SuspectSelector,
            message,
            ..problem.clone()
        });
    }
}
