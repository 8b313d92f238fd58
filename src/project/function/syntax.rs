//! Saying which file a syntax error in a ResourceList is in. kpt passes on duplicate keys.

use crate::diagnostic::{Diagnostic, Source};
use crate::project::kpt::bookkeeping;

/// The error with the name of a package's file, if the source is kpt's ResourceList.
pub fn name_the_file(mut error: Diagnostic, source: &Source) -> Diagnostic {
    let item = item_around(&source.text, error.span.range().start);
    if let Some(file) = item.lines().find_map(annotated_path) {
        error.message = format!("in `{file}`: {}", error.message);
    }
    error
}

/// The list did not parse, so an item can only be found by its dash.
fn item_around(text: &str, offset: usize) -> &str {
    let (before, after) = text.split_at(text.floor_char_boundary(offset));
    let start = before.rfind("\n- ").unwrap_or(before.len());
    let end = before.len() + after.find("\n- ").unwrap_or(after.len());
    &text[start..end]
}

fn annotated_path(line: &str) -> Option<&str> {
    let after_key = line.trim().strip_prefix(bookkeeping::PATH)?;
    Some(after_key.strip_prefix(':')?.trim_matches([' ', '\'', '"']))
}
