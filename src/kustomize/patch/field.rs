//! The rows of the table of built-in merge keys.

/// A field of a built-in type that is, or leads to, a list that merges.
pub(super) struct MergeField {
    pub name: &'static str,
    /// The merge keys, if this is such a list. A list of scalars has none.
    pub keys: Option<&'static [&'static str]>,
    /// The index in `builtin::TYPES` of its value, or of its items.
    pub of: usize,
}
