//! The kustomization file, as far as it can be built in process.

use std::path::Path;

use super::entry::{candidates, is_inline};
use super::patches::{Patch, PatchField, Target};
use super::resource::Reach;
use super::shape::{list, only_fields, optional_string, string, string_map, wrong_type};
use super::stop::{Stop, hand_over};
use crate::diagnostic::{Code, Result, Span};
use crate::files::{self, Files};
use crate::yaml::{Kind, Node};

/// In the order in which kustomize applies the fields.
#[derive(Default)]
pub(super) struct Kustomization {
    pub resources: Vec<Node>,
    pub generators: Vec<Node>,
    /// `patchesStrategicMerge`, then `patches`.
    pub patches: Vec<Patch>,
    pub namespace: Node,
    /// `labels`, then `commonLabels`.
    pub labels: Vec<(Node, Reach)>,
    pub annotations: Node,
    /// `patchesJson6902`.
    pub late_patches: Vec<Patch>,
}

const FIELDS: [&str; 13] = [
    "apiVersion",
    "kind",
    "metadata",
    "resources",
    "bases",
    "generators",
    "patchesStrategicMerge",
    "patches",
    "namespace",
    "labels",
    "commonLabels",
    "commonAnnotations",
    "patchesJson6902",
];

impl Kustomization {
    /// Reads the kustomization of a directory that was named at `span`.
    pub fn read(files: &Files, directory: &Path, span: Span) -> Result<Self, Stop> {
        let invalid = |problem: &str| {
            Code::InvalidKustomization
                .at(span, format!("`{}` {problem}", files::display(directory)))
        };
        let file = match &candidates(files, directory).collect::<Vec<_>>()[..] {
            [] => {
                return Err(invalid("has no kustomization.yaml")
                    .help("add one, or list its files")
                    .into());
            }
            [file] if file.path.starts_with(directory) => file.clone(),
            [_] => return hand_over(span, "a kustomization file that is a link"),
            _ => {
                return Err(invalid("has more than one kustomization file")
                    .help("keep one")
                    .into());
            }
        };
        match files.documents(&file, span).as_deref() {
            Ok([document]) => Self::parse(document),
            Err(error) if error.code != Code::DuplicateKey => Err(error.clone().into()),
            _ => hand_over(span, "a kustomization that is not one plain document"),
        }
    }

    fn parse(node: &Node) -> Result<Self, Stop> {
        only_fields(node, &FIELDS)?;
        only_fields(
            &node["metadata"],
            &["name", "namespace", "labels", "annotations"],
        )?;
        if !matches!(node.api_version(), "" | "kustomize.config.k8s.io/v1beta1")
            || !matches!(node.object_kind(), "" | "Kustomization")
            || FIELDS[3..]
                .iter()
                .all(|field| node[field].is_empty() && !node["resources"].is_list())
        {
            return hand_over(node.span, "an empty kustomization, or one of another kind");
        }
        let paths = |field: &str| {
            list(&node[field])?
                .iter()
                .map(|entry| string(entry).cloned())
                .collect::<Result<Vec<_>, _>>()
        };
        let patches = |field: &str, field_kind| {
            list(&node[field])?
                .iter()
                .map(|entry| patch(entry, field_kind))
                .collect::<Result<Vec<_>, _>>()
        };
        let merges = paths("patchesStrategicMerge")?
            .into_iter()
            .map(|source| Patch {
                is_inline: is_inline(&source),
                source,
                target: None,
                field_kind: PatchField::StrategicMerge,
            });
        let mut labels = list(&node["labels"])?
            .iter()
            .map(label_set)
            .collect::<Result<Vec<_>, _>>()?;
        labels.push((string_map(&node["commonLabels"])?, Reach::Selectors));
        Ok(Self {
            resources: [paths("resources")?, paths("bases")?].concat(),
            generators: paths("generators")?,
            patches: merges
                .chain(patches("patches", PatchField::Either)?)
                .collect(),
            namespace: optional_string(&node["namespace"])?.clone(),
            labels,
            annotations: string_map(&node["commonAnnotations"])?,
            late_patches: patches("patchesJson6902", PatchField::Json)?,
        })
    }
}

fn label_set(node: &Node) -> Result<(Node, Reach), Stop> {
    only_fields(node, &["pairs", "includeSelectors", "includeTemplates"])?;
    let flag = |field: &str| match node[field].kind() {
        Kind::Null | Kind::Bool => Ok(node[field].canonical() == "true"),
        _ => wrong_type(&node[field]),
    };
    let reach = match (flag("includeSelectors")?, flag("includeTemplates")?) {
        (true, _) => Reach::Selectors,
        (false, true) => Reach::Templates,
        (false, false) => Reach::Metadata,
    };
    Ok((string_map(&node["pairs"])?, reach))
}

fn patch(node: &Node, field_kind: PatchField) -> Result<Patch, Stop> {
    only_fields(node, &["path", "patch", "target"])?;
    let (path, inline) = (
        optional_string(&node["path"])?,
        optional_string(&node["patch"])?,
    );
    if path.is_empty() == inline.is_empty()
        || (field_kind == PatchField::Json && node["target"]["name"].is_empty())
    {
        return hand_over(node.span, "an incomplete patch entry");
    }
    // kustomize trims an inline patch, which takes the last line break from a block scalar that
    // ends it.
    let trimmed = if field_kind == PatchField::Either {
        inline.text().trim()
    } else {
        inline.text()
    };
    let source = if path.is_empty() {
        Node::from(trimmed).at(inline.span)
    } else {
        path.clone()
    };
    Ok(Patch {
        source,
        is_inline: path.is_empty(),
        target: node["target"].non_null().map(Target::parse).transpose()?,
        field_kind,
    })
}
