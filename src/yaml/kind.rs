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
    /// A quoted or block string.
    Quoted,
    /// A `>` block with indented or trailing blank lines, to which kustomize adds line breaks.
    Folded,
    /// A string behind an unknown `!tag`.
    Tagged,
    List,
    Map,
    /// A mapping that is written in its own order, where others are sorted.
    FixedMap,
}
