//! The types of YAML values.

/// What a node is. Strings remember how they were written, because kustomize's merge depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Null,
    Bool,
    Int,
    Float,
    /// An unquoted date or time, which Kubernetes takes as a string.
    Timestamp,
    Plain,
    /// A quoted string or a `|` block.
    Quoted,
    /// A `>` block, to which kustomize may add line breaks.
    Folded,
    /// A string behind an unknown `!tag`.
    Tagged,
    List,
    Map,
    /// A mapping that is written in its own order, where others are sorted.
    FixedMap,
}
