//! `namePrefix`, `nameSuffix` and their transformers. Follows `prefix.Filter` and `suffix.Filter`
//! (kustomize v5.8.1).

use super::transformer::{Transformer, Transformers, only_settings};
use crate::diagnostic::Sources;
use crate::kustomize::directory::Directory;
use crate::kustomize::field_spec::{FieldSpec, existing};
use crate::kustomize::id::Gvk;
use crate::kustomize::resource::{AffixSide, Resource};
use crate::kustomize::resource_set::ResourceSet;
use crate::kustomize::scalar::{made_from, untyped_in_place_of};
use crate::kustomize::shape::{list_of, optional_string};
use crate::kustomize::stop::{Stop, hand_over};
use crate::yaml::Node;

const NAME: FieldSpec = existing(Gvk::kind(""), "metadata/name");

/// kustomize leaves these alone, whatever the field specs say.
static EXEMPT: [Gvk; 3] = [
    Gvk::kind("CustomResourceDefinition"),
    Gvk::in_group("apiregistration.k8s.io", "APIService"),
    Gvk::kind("Namespace"),
];

struct Affix {
    side: AffixSide,
    text: Node,
    specs: Vec<FieldSpec>,
}

pub(super) fn from_prefix_field(prefix: &Node, _: Directory) -> Result<Transformers, Stop> {
    from_field(AffixSide::Prefix, prefix)
}

pub(super) fn from_suffix_field(suffix: &Node, _: Directory) -> Result<Transformers, Stop> {
    from_field(AffixSide::Suffix, suffix)
}

fn from_field(side: AffixSide, text: &Node) -> Result<Transformers, Stop> {
    let text = optional_string(text)?.clone();
    if text.is_empty() {
        return Ok(Vec::new());
    }
    let specs = vec![NAME];
    Ok(vec![Box::new(Affix { side, text, specs })])
}

pub(super) fn from_config(config: &Node, _: Directory) -> Result<Transformers, Stop> {
    only_settings(config, &["prefix", "suffix", "fieldSpecs"])?;
    if config["fieldSpecs"].is_null() {
        return hand_over(config.span, "a transformer without `fieldSpecs`");
    }
    let specs = list_of(&config["fieldSpecs"], FieldSpec::parse)?;
    let mut transformers: Transformers = Vec::new();
    for (side, field, word) in [
        (AffixSide::Prefix, "prefix", "Prefix"),
        (AffixSide::Suffix, "suffix", "Suffix"),
    ] {
        if config.object_kind().contains(word) {
            transformers.push(Box::new(Affix {
                side,
                text: optional_string(&config[field])?.clone(),
                specs: specs.clone(),
            }));
        }
    }
    Ok(transformers)
}

impl Transformer for Affix {
    fn apply(&self, resources: &mut ResourceSet, _: &Sources) -> Result<(), Stop> {
        resources.edit_all(|resource| {
            if EXEMPT.iter().any(|exempt| exempt.matches(&resource.id)) {
                return Ok(());
            }
            for spec in &self.specs {
                if spec.gvk.matches(&resource.id) {
                    self.add(spec, resource)?;
                }
            }
            Ok(())
        })?;
        resources.hand_over_duplicates(self.text.span)
    }
}

impl Affix {
    fn add(&self, spec: &FieldSpec, resource: &mut Resource) -> Result<(), Stop> {
        let is_name = spec.path == NAME.path;
        if !is_name {
            resource.check_not_shared(&spec.last_key(), self.text.span)?;
        } else if !self.text.is_empty() {
            resource.remember_id();
            match self.side {
                AffixSide::Prefix => resource.prefixes.push(self.text.text().into()),
                AffixSide::Suffix => resource.suffixes.push(self.text.text().into()),
            }
        }
        let changed = spec.update(&resource.node, &mut |old| {
            let new = self.joined_with(old)?;
            if !is_name {
                resource.uncertain_types.add_untyped(&new);
            }
            Ok(Some(new))
        })?;
        match changed {
            Some(node) => resource.set(node, self.text.span),
            None => Ok(()),
        }
    }

    fn joined_with(&self, old: &Node) -> Result<Node, Stop> {
        let span = if self.text.is_empty() {
            old.span
        } else {
            self.text.span
        };
        if !old.is_string() {
            return hand_over(old.span.or(span), "a prefix or suffix on what is not text");
        }
        let text = match self.side {
            AffixSide::Prefix => [self.text.text(), old.text()].concat(),
            AffixSide::Suffix => [old.text(), self.text.text()].concat(),
        };
        let new = untyped_in_place_of(old, &text, span)?;
        Ok(made_from(made_from(new, old), &self.text))
    }
}
