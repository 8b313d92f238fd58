//! A root with its build, and the warnings that its objects do not want.

use crate::config::allowed_warnings;
use crate::diagnostic::{Diagnostic, Report};
use crate::project::{Build, Found, Shipped};

pub(super) struct Shipment<'a> {
    pub found: &'a Found,
    pub build: Build,
}

impl Shipment<'_> {
    pub fn has_failed(&self) -> bool {
        self.build.report.has_errors()
    }
}

/// Whether the annotation on an object, or on the generator that made it, silences a diagnostic
/// about it.
pub(super) fn is_silenced(diagnostic: &Diagnostic, about: &Shipped) -> bool {
    let mut annotated = about.generator().into_iter().chain([&about.object]);
    !diagnostic.is_error()
        && annotated
            .any(|node| allowed_warnings(node, &mut Report::default()).contains(&diagnostic.code))
}
