//! Names for several objects that ask for the same one.

use compact_str::format_compact;

use crate::diagnostic::Spanned;
use crate::yaml::Str;

/// The name for the nth use of `name`: itself, then with the suffix 2, 3, ...
pub(super) fn numbered(name: &Str, n: usize) -> Str {
    if n > 1 {
        Spanned::new(format_compact!("{name}{n}"), name.span)
    } else {
        name.clone()
    }
}
