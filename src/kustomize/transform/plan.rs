//! Which transformers a kustomization asks for, and in which order.

use super::transformer::Transformers;
use super::{affix, namespace, pairs, patch, replacement};
use crate::kustomize::directory::Directory;
use crate::kustomize::output::printed;
use crate::kustomize::stop::{Stop, hand_over};
use crate::kustomize::unusual::check_scalars;
use crate::yaml::Node;

type Parse = fn(&Node, Directory) -> Result<Transformers, Stop>;

/// The fields of a kustomization that transform, in the order of `configureBuiltinTransformers`
/// (kustomize v5.8.1).
const FIELDS: [(&str, Parse); 10] = [
    ("patchesStrategicMerge", patch::from_merge_field),
    ("patches", patch::from_field),
    ("namespace", namespace::from_field),
    ("namePrefix", affix::from_prefix_field),
    ("nameSuffix", affix::from_suffix_field),
    ("labels", pairs::from_labels_field),
    ("commonLabels", pairs::from_common_labels_field),
    ("commonAnnotations", pairs::from_annotations_field),
    ("patchesJson6902", patch::from_json_field),
    ("replacements", replacement::from_field),
];

/// The built-in kinds that may stand under `transformers`.
const KINDS: [(&str, Parse); 8] = [
    ("AnnotationsTransformer", pairs::from_annotations_config),
    ("LabelTransformer", pairs::from_labels_config),
    ("NamespaceTransformer", namespace::from_config),
    ("PatchTransformer", patch::from_config),
    ("PrefixSuffixTransformer", affix::from_config),
    ("PrefixTransformer", affix::from_config),
    ("ReplacementTransformer", replacement::from_config),
    ("SuffixTransformer", affix::from_config),
];

pub fn from_fields(kustomization: &Node, directory: Directory) -> Result<Transformers, Stop> {
    let mut transformers = Vec::new();
    for (field, parse) in FIELDS {
        if let Some(value) = kustomization[field].non_null() {
            transformers.extend(parse(value, directory)?);
        }
    }
    Ok(transformers)
}

pub fn from_config(config: &Node, directory: Directory) -> Result<Transformers, Stop> {
    let kind = config.object_kind();
    match KINDS.iter().find(|(known, _)| *known == kind) {
        Some((_, parse)) if config.api_version() == "builtin" => {
            check_scalars(config)?;
            parse(&printed(config)?, directory)
        }
        _ => hand_over(
            config["kind"].span,
            format!("a transformer of the kind `{kind}`"),
        ),
    }
}
