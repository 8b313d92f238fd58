//! Keeping the references between objects intact when those are renamed or moved.

mod built_in;
mod follow;
mod referents;
mod rules;

pub(super) use follow::follow_references;
pub(super) use rules::ReferenceRules;
