//! CEL selectors. Whatever might differ from the hub's answer is undetermined.

pub(super) mod evaluate;
pub(super) mod inspect;
mod pattern;
mod signatures;
mod types;
