//! What every step of resolving shares.

use rustc_hash::FxHashSet;

use crate::api::kube::names;
use crate::api::ocm::vocabulary::Vocabulary;
use crate::diagnostic::{Code, Report, Span};
use crate::generate::config::raw::given;
use crate::generate::config::word::Word;
use crate::yaml::Str;

pub(super) struct ResolveContext<'a> {
    pub report: &'a mut Report,
    /// The mappings with a mistake that has been reported, whose missing fields need no second
    /// error.
    pub flawed: FxHashSet<Span>,
    pub namespace: Str,
    /// Whether `placementKind: Placement` is set.
    pub asks_for_placements: bool,
}

impl ResolveContext<'_> {
    pub fn word<V: Vocabulary>(&mut self, field: &Option<Word<V>>) -> Option<Str> {
        self.report.accept(field.as_ref()?.checked()?)
    }

    pub fn missing(&mut self, owner: Span, field: &str) {
        if !self.flawed.contains(&owner) {
            self.report.push(
                Code::MissingField
                    .at(owner, format!("`{field}` is missing or empty"))
                    .help(format!("set `{field}`")),
            );
        }
    }

    /// A text field that the mapping at `owner` must have.
    pub fn required(&mut self, field: &Option<Str>, owner: Span, name: &str) -> Option<Str> {
        if given(field).is_none() {
            self.missing(owner, name);
        }
        given(field).cloned()
    }

    /// The name, if one is written, checked as that of an `of`.
    pub fn optional_name(&mut self, field: &Option<Str>, of: &str) -> Option<Str> {
        let name = given(field)?;
        self.check_name(name, of);
        Some(name.clone())
    }

    /// The `name` that the mapping at `owner` must have, checked likewise.
    pub fn required_name(&mut self, field: &Option<Str>, owner: Span, of: &str) -> Option<Str> {
        let name = self.required(field, owner, "name")?;
        self.check_name(&name, of);
        Some(name)
    }

    pub fn check_name(&mut self, name: &Str, of: &str) {
        if !names::is_subdomain(name) {
            self.report.push(
                Code::InvalidName
                    .at(name.span, format!("`{name}` is not a valid {of} name"))
                    .help(names::SUBDOMAIN_RULE),
            );
        }
    }
}

/// Replaces an inherited value with the one written at this level, if any.
pub(super) fn set<T>(inherited: &mut T, written: Option<impl Into<T>>) {
    if let Some(written) = written {
        *inherited = written.into();
    }
}
