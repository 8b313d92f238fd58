//! One object from a source and an entry's overlay. Follows `getCustomResource` and `setValues`.

use rustc_hash::FxHashMap;

use crate::diagnostic::{Code, Diagnostic, Report, Result};
use crate::kustomize::patch::through_json;
use crate::template;
use crate::yaml::{self, Entry, Kind, Node, Version};

pub(super) const SECTIONS: [&str; 5] = ["spec", "data", "status", "binaryData", "stringData"];
const MCP: &str = "$mcp";

/// A value once it has been parsed and printed again, which gives a date a time.
pub(super) fn as_rewritten(node: &Node) -> Node {
    let as_text = |it: &Node| {
        let time =
            (it.kind() == Kind::Timestamp).then(|| template::time_as_go_prints(it.text()))??;
        Some(it.respelt(Kind::Quoted, time))
    };
    through_json(&node.map_scalars(&as_text))
}

/// `None` if it has no `$mcp`. The plugin replaces that in the text, so a value may become a number.
fn with_mcp(node: &Node, mcp: &str) -> Option<Node> {
    if node.text().contains(MCP) {
        let text = node.text().replace(MCP, mcp);
        let parsed = (node.text() == MCP).then(|| yaml::parse_first(Version::Usual, &text, 1).ok());
        let typed = parsed
            .flatten()
            .filter(|it| it.is_scalar() && !it.is_string());
        return Some(
            typed.map_or_else(|| node.respelt(Kind::Quoted, &text), |it| it.at(node.span)),
        );
    }
    let inner = node.map_children(|it| with_mcp(it, mcp));
    if !node.entries().iter().any(|it| it.key.contains(MCP)) {
        return inner;
    }
    let entries = inner.as_ref().unwrap_or(node).entries().iter();
    Some(
        Node::map(entries.map(|it| Entry {
            key: it.key.replace(MCP, mcp).into(),
            ..it.clone()
        }))
        .at(node.span),
    )
}

pub(super) fn apply(
    source: &Node,
    overlay: &Node,
    mcp: Option<&str>,
    report: &mut Report,
) -> Result<Node> {
    let source = as_rewritten(source);
    let mut object = mcp.and_then(|it| with_mcp(&source, it)).unwrap_or(source);
    if !object["metadata"].is_map() {
        let error = Code::InvalidManifest.at(object.span, "this source has no `metadata`");
        return Err(error.help("add it, with the object's name"));
    }
    for field in overlay["metadata"]
        .entries()
        .iter()
        .filter(|it| !it.value.is_empty())
    {
        let value = match field.value.is_map() {
            true => merge(&object["metadata"][&*field.key], &field.value, report)?,
            false => field.value.clone(),
        };
        object = object.with_path(&["metadata", &field.key], value);
    }
    for section in SECTIONS {
        if !object[section].is_null() || !overlay[section].is_null() {
            object = object.with(section, merge(&object[section], &overlay[section], report)?);
        }
    }
    Ok(object)
}

/// The plugin crashes on these.
fn mismatch(source: &Node, overlay: &Node, expected: &str) -> Diagnostic {
    let (wrong, other) = if overlay.is_null() || overlay.describe() == expected {
        (source, overlay)
    } else {
        (overlay, source)
    };
    let error = Code::WrongType.at(
        wrong.span,
        format!("the merge needs {expected} here, not {}", wrong.describe()),
    );
    error
        .related(other.span, "it is merged with this")
        .help("write the same form in both, or use a source file of your own")
}

/// Both are mappings or null.
fn merge(source: &Node, overlay: &Node, report: &mut Report) -> Result<Node> {
    if [source, overlay]
        .iter()
        .any(|it| !it.is_map() && !it.is_null())
    {
        return Err(mismatch(source, overlay, "a mapping"));
    }
    let mut given = FxHashMap::from_iter(overlay.entries().iter().map(|it| (&*it.key, it)));
    let mut entries = Vec::new();
    for entry in source.entries() {
        let (old, new) = (&entry.value, given.remove(&*entry.key));
        let is_placeholder = old.is_string() && (old.is_empty() || old.text().starts_with('$'));
        match new {
            Some(new) if !new.value.is_null() => {
                entries.push(new.with_value(merge_value(old, &new.value, report)?))
            }
            Some(null) if is_placeholder || old.is_null() => entries.push(null.clone()),
            Some(null) => {
                let message = format!(
                    "a null does not remove `{}`, so the source's value stays",
                    entry.key
                );
                report.push(
                    Code::NoEffect
                        .at(null.key_span, message)
                        .help("remove this, or use a source file of your own"),
                );
                entries.push(entry.clone());
            }
            None if is_placeholder && old.is_empty() && is_lost_label(&entry.key, overlay) => {
                let message = format!(
                    "this removes the source's `{}`, because its value is empty",
                    entry.key
                );
                let warning = Code::NoEffect
                    .at(overlay.span, message)
                    .related(entry.key_span, "it is here");
                report.push(warning.help("to keep it, write it here too"));
            }
            None if is_placeholder && is_lost_value(old.text()) => {
                let message = format!(
                    "the plugin removes `{}`, as its value starts with `$`",
                    entry.key
                );
                let warning = Code::NoEffect.at(entry.key_span, message);
                report.push(warning.help("to keep it, write it in the template's entry too"));
            }
            None if is_placeholder => {}
            None => entries.push(entry.clone()),
        }
    }
    entries.extend(
        overlay
            .entries()
            .iter()
            .filter(|it| given.contains_key(&*it.key))
            .cloned(),
    );
    Ok(Node::map(entries).at(source.span.or(overlay.span)))
}

/// A placeholder is a word, unlike a password's hash or `$(VARIABLE)`.
fn is_lost_value(text: &str) -> bool {
    let Some(rest) = text.strip_prefix('$') else {
        return false;
    };
    !rest.starts_with(char::is_alphabetic) || rest.contains('$')
}

/// A label's value is often meant to be empty. An overlay that sets another label of the same prefix,
/// such as another node role, means to replace it.
fn is_lost_label(key: &str, overlay: &Node) -> bool {
    let Some((prefix, _)) = key.split_once('/') else {
        return false;
    };
    let is_alternative = |it: &Entry| it.key.split('/').next() == Some(prefix);
    !overlay.is_empty() && !overlay.entries().iter().any(is_alternative)
}

fn merge_value(old: &Node, new: &Node, report: &mut Report) -> Result<Node> {
    if old.is_map() {
        return merge(old, new, report);
    } else if !old.items().first().is_some_and(Node::is_map) {
        return Ok(new.clone());
    } else if !new.is_list() {
        return Err(mismatch(old, new, "a list"));
    }
    if let Some(other) = old.children().chain(new.children()).find(|it| !it.is_map()) {
        return Err(mismatch(other, &Node::null(), "a mapping").or_at(new.span));
    }
    if new.is_empty() {
        let warning =
            Code::NoEffect.at(new.span, "an empty list does not remove the source's items");
        report.push(warning.help("remove this, or use a source file of your own"));
    }
    let mut items = Vec::new();
    for (old, new) in std::iter::zip(old.items(), new.items()) {
        items.push(merge(old, new, report)?);
    }
    let longer = if old.items().len() > items.len() {
        old
    } else {
        new
    };
    items.extend_from_slice(&longer.items()[items.len()..]);
    Ok(Node::list(items).at(old.span))
}
