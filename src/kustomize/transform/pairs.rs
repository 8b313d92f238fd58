//! `labels`, `commonLabels`, `commonAnnotations` and their transformers. Follows `labels.Filter`
//! and `annotations.Filter` (kustomize v5.8.1).

use super::pair_fields::{ANNOTATIONS, OWN_LABELS, TEMPLATE_LABELS, selector_labels};
use super::transformer::{Transformer, Transformers, only_settings};
use crate::diagnostic::Sources;
use crate::kustomize::directory::Directory;
use crate::kustomize::field_spec::FieldSpec;
use crate::kustomize::resource::{Resource, SharedPairs};
use crate::kustomize::resource_set::ResourceSet;
use crate::kustomize::scalar::{made_from, new_string, string_in_place_of};
use crate::kustomize::shape::{flag, list, list_of, only_fields, string_map};
use crate::kustomize::stop::{Stop, hand_over};
use crate::yaml::{Node, Text};

/// Adds keys and values to the mappings that the specs lead to.
struct PairsTransformer {
    pairs: Node,
    specs: Vec<FieldSpec>,
}

fn transformer(pairs: &Node, specs: Vec<FieldSpec>) -> Result<Transformers, Stop> {
    let pairs = string_map(pairs)?.clone();
    if pairs.is_empty() {
        return Ok(Vec::new());
    }
    Ok(vec![Box::new(PairsTransformer { pairs, specs })])
}

pub(super) fn from_labels_field(field: &Node, _: Directory) -> Result<Transformers, Stop> {
    let mut transformers = Vec::new();
    for entry in list(field)? {
        only_fields(
            entry,
            &["pairs", "includeSelectors", "includeTemplates", "fields"],
        )?;
        let in_selectors = flag(&entry["includeSelectors"])?;
        let in_templates = flag(&entry["includeTemplates"])? || in_selectors;
        let mut specs = label_specs(in_templates, in_selectors);
        for field in list(&entry["fields"])? {
            let own = FieldSpec::parse(field)?;
            // kustomize then drops its own spec, even for the kinds that this one leaves out.
            let is_displaced =
                |spec: &FieldSpec| spec.path == own.path && spec.gvk.includes(&own.gvk);
            if specs.iter().any(is_displaced) {
                return hand_over(field.span, "a field spec that repeats another");
            }
            specs.insert(0, own);
        }
        transformers.extend(transformer(&entry["pairs"], specs)?);
    }
    Ok(transformers)
}

pub(super) fn from_common_labels_field(pairs: &Node, _: Directory) -> Result<Transformers, Stop> {
    transformer(pairs, label_specs(true, true))
}

fn label_specs(in_templates: bool, in_selectors: bool) -> Vec<FieldSpec> {
    let mut specs = vec![OWN_LABELS];
    if in_templates {
        specs.extend_from_slice(&TEMPLATE_LABELS);
    }
    if in_selectors {
        specs.extend(selector_labels());
    }
    specs
}

pub(super) fn from_annotations_field(pairs: &Node, _: Directory) -> Result<Transformers, Stop> {
    transformer(pairs, ANNOTATIONS.to_vec())
}

pub(super) fn from_labels_config(config: &Node, _: Directory) -> Result<Transformers, Stop> {
    from_config(config, "labels")
}

pub(super) fn from_annotations_config(config: &Node, _: Directory) -> Result<Transformers, Stop> {
    from_config(config, "annotations")
}

fn from_config(config: &Node, field: &str) -> Result<Transformers, Stop> {
    only_settings(config, &[field, "fieldSpecs"])?;
    transformer(
        &config[field],
        list_of(&config["fieldSpecs"], FieldSpec::parse)?,
    )
}

impl Transformer for PairsTransformer {
    fn apply(&self, resources: &mut ResourceSet, _: &Sources) -> Result<(), Stop> {
        resources.edit_all(|resource| self.add_to_resource(resource))?;
        resources.hand_over_duplicates(self.pairs.span)
    }
}

impl PairsTransformer {
    fn add_to_resource(&self, resource: &mut Resource) -> Result<(), Stop> {
        let mut node = resource.with_room_for_notes();
        // The path of each mapping that was reached, so one that leads through a list may repeat.
        let mut paths = Vec::new();
        for spec in &self.specs {
            if !spec.gvk.matches(&resource.id) {
                continue;
            }
            let changed = spec.update(&node, &mut |mapping| {
                if mapping.is_null() && !spec.creates {
                    // kustomize hangs the pairs on the null, where a later step can reveal them.
                    return hand_over(mapping.span, "null in place of labels or annotations");
                }
                paths.push(spec.path.clone());
                self.added_to(mapping).map(Some)
            })?;
            node = changed.unwrap_or(node);
        }
        self.check_reaches_shared(resource, &paths)?;
        if paths.len() > 1 {
            let pairs = self.pairs.clone();
            resource.shared.push(SharedPairs { pairs, paths });
        }
        resource.set(node, self.pairs.span)
    }

    fn added_to(&self, mapping: &Node) -> Result<Node, Stop> {
        if !mapping.is_map() && !mapping.is_null() {
            return hand_over(mapping.span, "labels or annotations that are not a mapping");
        }
        let mut mapping = mapping.clone();
        for pair in self.pairs.entries() {
            let (text, span) = (pair.value.text(), pair.value.span);
            let value = match mapping.get(&pair.key) {
                Some(old) => string_in_place_of(old, text, span)?,
                None => new_string(text, span),
            };
            mapping = mapping.with(&pair.key, made_from(value, &pair.value));
        }
        Ok(mapping)
    }

    /// A value that stands in several places may be set again in all of them, or in none.
    fn check_reaches_shared(&self, resource: &Resource, paths: &[Text]) -> Result<(), Stop> {
        let plain = |path: &Text| path.trim_start_matches('/').replace("[]", "");
        let is_reached = |path: &Text| paths.iter().any(|reached| plain(reached) == plain(path));
        for earlier in &resource.shared {
            let mut pairs = self.pairs.entries().iter();
            if let Some(pair) = pairs.find(|pair| earlier.pairs.get(&pair.key).is_some())
                && earlier.paths.iter().any(is_reached)
                && !earlier.paths.iter().all(is_reached)
            {
                return hand_over(pair.key_span, "a label that is set again in fewer places");
            }
        }
        Ok(())
    }
}
