//! Reading the three patch fields and the PatchTransformer.

use super::json_patch::JsonPatch;
use super::merge_patch::MergePatch;
use super::transformer::{Transformers, only_settings};
use crate::diagnostic::Code;
use crate::files::Documents;
use crate::kustomize::directory::Directory;
use crate::kustomize::entry::is_inline;
use crate::kustomize::selector::ResourceSelector;
use crate::kustomize::shape::{flag, list, only_fields, optional_string, strings};
use crate::kustomize::stop::{Stop, hand_over};
use crate::kustomize::unusual::check_scalars;
use crate::yaml::{self, Node};

const FIELDS: [&str; 4] = ["path", "patch", "target", "options"];

pub(super) fn from_merge_field(field: &Node, directory: Directory) -> Result<Transformers, Stop> {
    let mut transformers: Transformers = Vec::new();
    for entry in strings(field)? {
        for patch in documents(entry, is_inline(entry), directory)?.iter() {
            transformers.push(Box::new(MergePatch::from_merge_field(patch)?));
        }
    }
    Ok(transformers)
}

pub(super) fn from_json_field(field: &Node, directory: Directory) -> Result<Transformers, Stop> {
    let mut transformers: Transformers = Vec::new();
    for entry in list(field)? {
        only_fields(entry, &["path", "patch", "target"])?;
        if entry["target"]["name"].is_empty() {
            return hand_over(entry.span, "an incomplete patch entry");
        }
        let target = ResourceSelector::parse(&entry["target"])?;
        let [operations] = &*entry_documents(entry, entry["patch"].text(), directory)? else {
            return hand_over(entry.span, "a patch of an unusual shape");
        };
        transformers.push(Box::new(
            JsonPatch::new(operations, target)?.forgetting_names(),
        ));
    }
    Ok(transformers)
}

pub(super) fn from_field(field: &Node, directory: Directory) -> Result<Transformers, Stop> {
    let mut transformers = Vec::new();
    for entry in list(field)? {
        only_fields(entry, &FIELDS)?;
        transformers.extend(from_entry(entry, directory)?);
    }
    Ok(transformers)
}

pub(super) fn from_config(config: &Node, directory: Directory) -> Result<Transformers, Stop> {
    only_settings(config, &FIELDS)?;
    from_entry(config, directory)
}

fn from_entry(entry: &Node, directory: Directory) -> Result<Transformers, Stop> {
    let options = &entry["options"];
    only_fields(options, &["allowNameChange", "allowKindChange"])?;
    if flag(&options["allowKindChange"])? {
        return hand_over(options.span, "a patch that may change an object's kind");
    }
    let may_rename = flag(&options["allowNameChange"])?;
    // kustomize trims an inline patch, which takes the last line break from a block that ends it.
    let documents = entry_documents(entry, entry["patch"].text().trim(), directory)?;
    let Some(target) = entry["target"].non_null() else {
        if may_rename {
            return hand_over(options.span, "`allowNameChange` without a target");
        }
        let mut transformers: Transformers = Vec::new();
        for patch in documents.iter() {
            transformers.push(Box::new(MergePatch::by_identity(patch)?));
        }
        return Ok(transformers);
    };
    let target = ResourceSelector::parse(target)?;
    match &*documents {
        [list] if list.is_list() => Ok(vec![Box::new(JsonPatch::new(list, target)?)]),
        [patch] => Ok(vec![Box::new(MergePatch::by_target(
            patch, target, may_rename,
        )?)]),
        _ => hand_over(entry.span, "several patches with one target"),
    }
}

/// The patch of an entry that has a `path`, or else the text `inline`.
fn entry_documents(entry: &Node, inline: &str, directory: Directory) -> Result<Documents, Stop> {
    let path = optional_string(&entry["path"])?;
    let patch = optional_string(&entry["patch"])?;
    match (path.is_empty(), patch.is_empty()) {
        (false, true) => documents(path, false, directory),
        (true, false) => documents(&Node::from(inline).at(patch.span), true, directory),
        _ => hand_over(entry.span, "an incomplete patch entry"),
    }
}

fn documents(source: &Node, is_inline: bool, directory: Directory) -> Result<Documents, Stop> {
    let documents: Documents = if is_inline {
        yaml::parse_embedded(source)?.into()
    } else {
        directory.documents(source)?
    };
    let Some(first) = documents.first() else {
        return hand_over(source.span, "an empty patch");
    };
    if first.is_list() {
        let file = directory.files.sources.get(first.span);
        let text = match &file {
            Some(file) if !is_inline => &*file.text,
            _ => source.text(),
        };
        if text.starts_with('[') && serde_json::from_str::<serde::de::IgnoredAny>(text).is_err() {
            let message = "kustomize reads a patch that starts with `[` as JSON, which this is not";
            let help = "put keys and text in double quotes, or start each operation with `- `";
            return Err(Code::InvalidPatch
                .at(source.span, message)
                .help(help)
                .into());
        }
    }
    documents.iter().try_for_each(check_scalars)?;
    Ok(documents)
}
