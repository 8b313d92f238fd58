//! Regular expressions that Go and Rust read alike.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use crate::work::Memo;
use crate::yaml::Text;

/// Syntax that Go refuses, or reads in another way.
const DIFFERING: [&str; 9] = ["(?", "&&", "--", "~~", "**", "++", r"\<", r"\>", r"\u"];

/// A pattern, if it is certain to match what it would on the hub.
pub(super) fn compiled(pattern: &str) -> Option<Arc<Regex>> {
    static PATTERNS: LazyLock<Memo<Text, Option<Arc<Regex>>>> = LazyLock::new(Memo::default);
    PATTERNS.once(pattern.into(), || compile(pattern).map(Arc::new))
}

fn compile(pattern: &str) -> Option<Regex> {
    if may_differ_in_go(pattern) {
        return None;
    }
    let as_written = Regex::new(pattern).ok()?;
    // After an escaped backslash, `w` and `d` are plain letters.
    if pattern.contains(r"\\") {
        return Some(as_written);
    }
    // Go's classes are ASCII.
    let ascii = pattern
        .replace(r"\w", "[0-9A-Za-z_]")
        .replace(r"\d", "[0-9]");
    Regex::new(&ascii).ok()
}

fn may_differ_in_go(pattern: &str) -> bool {
    // These three look like what differs, but are common to both.
    let rest = pattern
        .replace("(?:", "(")
        .replace("(?i)", "")
        .replace("[[:", "[");
    let has_nested_class = rest.split(']').any(|part| part.matches('[').count() > 1);
    has_nested_class || DIFFERING.iter().any(|syntax| rest.contains(syntax))
}
