//! What a document must be to count as a manifest.

use crate::api::ocm::api::RAW_TEMPLATES;
use crate::diagnostic::{Code, Result};
use crate::yaml::{Entry, Node};

/// Whether this document is the text of a ConfigurationPolicy's templates, not an object.
pub fn is_raw(document: &Node) -> bool {
    document[RAW_TEMPLATES].is_string()
}

pub(super) fn check_object(object: &Node) -> Result<()> {
    let invalid = |message: String, help: &str| {
        Err(Code::InvalidManifest.at(object.span, message).help(help))
    };
    if !object.is_map() {
        return invalid(
            format!("a manifest is a mapping, not {}", object.describe()),
            "separate objects with `---` lines",
        );
    }
    if is_raw(object) {
        return Ok(());
    }
    if object.get(RAW_TEMPLATES).is_some() {
        return invalid(
            format!("`{RAW_TEMPLATES}` takes text"),
            "put `|` after the colon",
        );
    }
    for field in ["apiVersion", "kind"] {
        if object[field].is_string() && !object[field].is_empty() {
            continue;
        }
        let is_misspelt =
            |entry: &&Entry| entry.key != field && entry.key.eq_ignore_ascii_case(field);
        let help = match object.entries().iter().find(is_misspelt) {
            Some(entry) => format!("Kubernetes does not take `{}` for `{field}`", entry.key),
            None => "every object needs `apiVersion` and `kind`".into(),
        };
        return invalid(format!("this object has no `{field}`"), &help);
    }
    Ok(())
}
