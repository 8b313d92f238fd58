//! The regular expressions of `matches`.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use crate::api::go_regex::translate;
use crate::work::Memo;
use crate::yaml::Text;

/// A pattern, if it is certain to match what it would on the hub.
pub(super) fn compiled(pattern: &str) -> Option<Arc<Regex>> {
    static PATTERNS: LazyLock<Memo<Text, Option<Arc<Regex>>>> = LazyLock::new(Memo::default);
    PATTERNS.once(pattern.into(), || {
        Regex::new(&translate(pattern)?).ok().map(Arc::new)
    })
}
