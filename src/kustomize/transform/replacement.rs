//! `replacements` and the ReplacementTransformer. Follows `replacement.Filter` (kustomize v5.8.1).

use super::field_path::FieldPath;
use super::replacement_source::{FieldOptions, SourceSelector};
use super::replacement_target::{Copied, write};
use super::transformer::{Transformer, Transformers, only_settings};
use crate::diagnostic::{Sources, Span};
use crate::kustomize::directory::Directory;
use crate::kustomize::resource::Resource;
use crate::kustomize::resource_set::ResourceSet;
use crate::kustomize::selector::ResourceSelector;
use crate::kustomize::shape::{list, list_of, only_fields, string};
use crate::kustomize::stop::{Stop, hand_over};
use crate::yaml::Node;

/// One list of replacements. Two objects may share a name between one of them and the next.
struct Replacements {
    replacements: Vec<Replacement>,
    span: Span,
}

struct Replacement {
    value: ValueSource,
    targets: Vec<TargetSelector>,
}

enum ValueSource {
    /// `sourceValue`
    Given(Node),
    Read(Box<SourceSelector>),
}

struct TargetSelector {
    select: ResourceSelector,
    reject: Vec<ResourceSelector>,
    paths: Vec<FieldPath>,
    options: FieldOptions,
}

pub(super) fn from_config(config: &Node, directory: Directory) -> Result<Transformers, Stop> {
    only_settings(config, &["replacements"])?;
    from_field(&config["replacements"], directory)
}

pub(super) fn from_field(field: &Node, directory: Directory) -> Result<Transformers, Stop> {
    let mut replacements = Vec::new();
    for entry in list(field)? {
        let Some(path) = entry.get("path") else {
            replacements.push(Replacement::parse(entry)?);
            continue;
        };
        only_fields(entry, &["path"])?;
        let document = directory.settings_file(string(path)?)?;
        if document.is_list() {
            replacements.extend(list_of(&document, Replacement::parse)?);
        } else {
            replacements.push(Replacement::parse(&document)?);
        }
    }
    Ok(vec![Box::new(Replacements {
        replacements,

        span: field.span,
    })])
}

impl Transformer for Replacements {
    fn apply(&self, resources: &mut ResourceSet, sources: &Sources) -> Result<(), Stop> {
        for replacement in &self.replacements {
            replacement.apply(resources, sources)?;
        }
        resources.hand_over_duplicates(self.span)
    }
}

impl Replacement {
    fn parse(node: &Node) -> Result<Self, Stop> {
        only_fields(node, &["source", "sourceValue", "targets"])?;
        let value = match (node["source"].non_null(), node["sourceValue"].non_null()) {
            (Some(source), None) => ValueSource::Read(Box::new(SourceSelector::parse(source)?)),
            (None, Some(given)) => ValueSource::Given(string(given)?.clone()),
            _ => return hand_over(node.span, "a replacement without one source"),
        };
        let targets = list_of(&node["targets"], TargetSelector::parse)?;
        if targets.is_empty() {
            return hand_over(node.span, "a replacement without a target");
        }
        Ok(Self { value, targets })
    }

    fn apply(&self, resources: &mut ResourceSet, sources: &Sources) -> Result<(), Stop> {
        // kustomize does not copy a whole value, so a target that changes the source changes what
        // the later ones get.
        let mut live_source = None;
        let value = match &self.value {
            ValueSource::Given(value) => Copied::given(value),
            ValueSource::Read(source) => {
                let position = source.find(resources)?;
                if source.options.delimiter.is_empty() {
                    live_source = Some((position, source));
                }
                Copied::read(source, resources.get(position))?
            }
        };
        let mut has_changed = false;
        for target in &self.targets {
            for position in resources.find(&target.select.terms, |each| target.selects(each)) {
                for path in &target.paths {
                    if has_changed {
                        return changed_source(path);
                    }
                    let written = resources.edit(position, |resource, budget| {
                        write(&value, path, &target.options, resource, budget, sources)
                    })?;
                    if let Some((source_position, source)) = live_source
                        && source_position == position
                    {
                        let now = source.field(&resources.get(position).node)?;
                        has_changed = now.as_ref() != Some(&value.node);
                        if has_changed && written > 1 {
                            return changed_source(path);
                        }
                    }
                }
            }
        }
        Ok(())
    }
}

fn changed_source(path: &FieldPath) -> Result<(), Stop> {
    hand_over(path.span, "a replacement that changes its own source")
}

impl TargetSelector {
    fn parse(node: &Node) -> Result<Self, Stop> {
        only_fields(node, &["select", "reject", "fieldPaths", "options"])?;
        if node["select"].is_null() || node["reject"].items().iter().any(Node::is_null) {
            return hand_over(node.span, "a target without a selector");
        }
        let mut paths = list_of(&node["fieldPaths"], FieldPath::parse)?;
        if paths.is_empty() {
            paths.push(FieldPath::name(node.span));
        }
        Ok(Self {
            select: ResourceSelector::parse(&node["select"])?,
            reject: list_of(&node["reject"], ResourceSelector::parse)?,
            paths,
            options: FieldOptions::parse(&node["options"])?,
        })
    }

    fn selects(&self, resource: &Resource) -> bool {
        self.select.selects_for_replacement(resource)
            && !self.reject.iter().any(|reject| reject.rejects(resource))
    }
}
