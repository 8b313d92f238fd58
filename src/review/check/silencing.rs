//! The warnings that objects do not want.

use crate::diagnostic::{Diagnostic, Report};
use crate::generate::config::allowed_warnings;
use crate::project::Shipped;

/// Whether the annotation on an object, or on the generator that made it, silences a diagnostic
/// about it.
pub(super) fn is_silenced(diagnostic: &Diagnostic, about: &Shipped) -> bool {
    let mut annotated = about.generator().into_iter().chain([&about.object]);
    !diagnostic.is_error()
        && annotated
            .any(|node| allowed_warnings(node, &mut Report::default()).contains(&diagnostic.code))
}
