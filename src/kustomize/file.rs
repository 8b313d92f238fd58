//! The kustomization file, as far as it can be built in process.

use std::path::Path;

use super::patches::{Form, Patch, Target};
use super::{Stop, hand_over};
use crate::diagnostic::{Code, Result, Span};
use crate::files::{self, Files, Resolved};
use crate::yaml::{self, Kind, Node};

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

pub fn is_file_name(path: impl AsRef<Path>) -> bool {
    path.as_ref()
        .file_name()
        .is_some_and(|name| FILE_NAMES.iter().any(|known| name == *known))
}

fn candidates<'a>(files: &'a Files, directory: &'a Path) -> impl Iterator<Item = Resolved> + 'a {
    FILE_NAMES
        .iter()
        .filter_map(|name| files.tree.resolve(&directory.join(name)).ok())
        .filter(|file| !file.is_directory())
}

/// The kustomization file of a directory, if it has one.
pub fn find_file(files: &Files, directory: &Path) -> Option<Resolved> {
    candidates(files, directory).next()
}

/// A directory's kustomization, if it has one that can be read.
pub fn document(files: &Files, directory: &Path) -> Option<Node> {
    files
        .documents(&find_file(files, directory)?, Span::NONE)
        .ok()?
        .first()
        .cloned()
}

pub(super) fn is_remote(path: &str) -> bool {
    path.contains([':', '?']) || path.starts_with("github.com/")
}

/// Whether an entry that may be either is YAML text, not a path.
pub(super) fn is_inline(entry: &Node) -> bool {
    entry.text().contains(['\n', '{']) || entry.text().contains(": ")
}

/// How far a set of labels reaches into workloads.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Reach {
    Metadata,
    Templates,
    Selectors,
}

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
        let patches = |field: &str, form| {
            list(&node[field])?
                .iter()
                .map(|entry| patch(entry, form))
                .collect::<Result<Vec<_>, _>>()
        };
        let merges = paths("patchesStrategicMerge")?
            .into_iter()
            .map(|source| Patch {
                is_inline: is_inline(&source),
                source,
                target: None,
                form: Form::StrategicMerge,
            });
        let mut labels = list(&node["labels"])?
            .iter()
            .map(label_set)
            .collect::<Result<Vec<_>, _>>()?;
        labels.push((string_map(&node["commonLabels"])?, Reach::Selectors));
        Ok(Self {
            resources: [paths("resources")?, paths("bases")?].concat(),
            generators: paths("generators")?,
            patches: merges.chain(patches("patches", Form::Either)?).collect(),
            namespace: optional_string(&node["namespace"])?.clone(),
            labels,
            annotations: string_map(&node["commonAnnotations"])?,
            late_patches: patches("patchesJson6902", Form::Json)?,
        })
    }
}

pub(super) fn only_fields(node: &Node, known: &[&str]) -> Result<(), Stop> {
    match node
        .entries()
        .iter()
        .find(|entry| !known.contains(&&*entry.key))
    {
        Some(entry) => hand_over(entry.key_span, format!("the field `{}`", entry.key)),
        None if node.is_map() || node.is_null() => Ok(()),
        None => wrong_type(node),
    }
}

fn wrong_type<T>(node: &Node) -> Result<T, Stop> {
    hand_over(node.span, format!("{} in this place", node.describe()))
}

fn list(node: &Node) -> Result<&[Node], Stop> {
    if node.is_list() || node.is_null() {
        Ok(node.items())
    } else {
        wrong_type(node)
    }
}

/// kustomize reads its own file as YAML 1.1, where an unquoted `yes` is no string.
fn string(node: &Node) -> Result<&Node, Stop> {
    let is_string = node.kind() == Kind::Quoted
        || (node.kind() == Kind::Plain && yaml::boolean(node.text()).is_none());
    if is_string {
        Ok(node)
    } else {
        hand_over(node.span, "a value that is not plainly text")
    }
}

pub(super) fn optional_string(node: &Node) -> Result<&Node, Stop> {
    if node.is_null() {
        Ok(node)
    } else {
        string(node)
    }
}

fn string_map(node: &Node) -> Result<Node, Stop> {
    if !node.is_map() && !node.is_null() {
        return wrong_type(node);
    }
    match node
        .entries()
        .iter()
        .find(|entry| yaml::needs_quotes(&entry.key))
    {
        Some(entry) => hand_over(entry.key_span, "a key that is not plainly text"),
        None => node
            .children()
            .try_for_each(|value| string(value).map(drop))
            .map(|()| node.clone()),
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

fn patch(node: &Node, form: Form) -> Result<Patch, Stop> {
    only_fields(node, &["path", "patch", "target"])?;
    let (path, inline) = (
        optional_string(&node["path"])?,
        optional_string(&node["patch"])?,
    );
    if path.is_empty() == inline.is_empty()
        || (form == Form::Json && node["target"]["name"].is_empty())
    {
        return hand_over(node.span, "an incomplete patch entry");
    }
    // kustomize trims an inline patch, which takes the last line break from a block scalar that ends it.
    let trimmed = if form == Form::Either {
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
        form,
    })
}
