//! The kustomization file, as far as it can be built in process.

use super::directory::Directory;
use super::entry::candidates;
use super::shape::{only_fields, optional_string, string_map};
use super::stop::{Stop, hand_over, invalid};
use crate::diagnostic::{Code, Report, Span};
use crate::files::{self, Resolved};
use crate::yaml::{self, Node};

/// Every field that is built in process. Any other sends the build to kustomize.
const FIELDS: [&str; 22] = [
    "apiVersion",
    "kind",
    "metadata",
    "resources",
    "bases",
    "components",
    "configurations",
    "generatorOptions",
    "configMapGenerator",
    "secretGenerator",
    "generators",
    "patchesStrategicMerge",
    "patches",
    "namespace",
    "namePrefix",
    "nameSuffix",
    "labels",
    "commonLabels",
    "commonAnnotations",
    "patchesJson6902",
    "replacements",
    "transformers",
];

/// Reads the kustomization of a directory that was named at `span`.
pub(super) fn read(directory: Directory, span: Span) -> Result<Node, Stop> {
    let refuse = |problem: &str, help: &str| {
        let message = format!("`{}` {problem}", files::display(directory.path));
        invalid(span, message, help)
    };
    let found: Vec<_> = candidates(directory.files, directory.path).collect();
    let file = match &found[..] {
        [] => return refuse("has no kustomization.yaml", "add one, or list its files"),
        [(_, file)] if file.path.starts_with(directory.path) => file,
        [_] => return hand_over(span, "a kustomization file that is a link"),
        _ => return refuse("has more than one kustomization file", "keep one"),
    };
    let kustomization = match with_last_values(directory, file) {
        Some(document) => document,
        None => directory.only_document(file, span)?,
    };
    check(&kustomization)?;
    Ok(kustomization)
}

/// The document of a file that sets a key twice. `Kustomization.Unmarshal` (kustomize
/// v5.8.1) takes the last value.
fn with_last_values(directory: Directory, file: &Resolved) -> Option<Node> {
    let error = directory.files.documents(file, Span::NONE).err()?;
    let source = directory
        .files
        .sources
        .get(error.span)
        .filter(|_| error.code == Code::DuplicateKey)?;
    match &yaml::parse_with_repeats(&source, &mut Report::default()).ok()?[..] {
        [document] => Some(document.clone()),
        _ => None,
    }
}

pub(super) fn is_component(kustomization: &Node) -> bool {
    kustomization.object_kind() == "Component"
}

fn check(kustomization: &Node) -> Result<(), Stop> {
    only_fields(kustomization, &FIELDS)?;
    let metadata = &kustomization["metadata"];
    only_fields(metadata, &["name", "namespace", "labels", "annotations"])?;
    optional_string(&metadata["name"])?;
    optional_string(&metadata["namespace"])?;
    string_map(&metadata["labels"])?;
    string_map(&metadata["annotations"])?;
    let api_version = optional_string(&kustomization["apiVersion"])?.text();
    let is_known_kind = match optional_string(&kustomization["kind"])?.text() {
        "" | "Kustomization" => matches!(api_version, "" | "kustomize.config.k8s.io/v1beta1"),
        "Component" => matches!(api_version, "" | "kustomize.config.k8s.io/v1alpha1"),
        _ => false,
    };
    if !is_known_kind {
        return hand_over(
            kustomization.span,
            "a kustomization of another kind or version",
        );
    }
    let says_something = kustomization
        .entries()
        .iter()
        .any(|entry| match &*entry.key {
            "apiVersion" | "kind" | "metadata" => false,
            "resources" | "components" => entry.value.is_list(),
            _ => !entry.value.is_empty(),
        });
    if !says_something {
        return hand_over(kustomization.span, "an empty kustomization");
    }
    Ok(())
}
