//! The two sides on which templates are resolved.

/// What is printed for an unknown value. It reads as a word in YAML and in an action, so that the
/// text around it can still be checked.
pub const HOLE: &str = "zzUndeterminedzz";

/// Who resolves a template.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Hub,
    /// A managed cluster, in an entry of `object-templates`. Only there does `skipObject` exist.
    ObjectTemplate,
    /// A managed cluster, anywhere else.
    Managed,
}

impl Dialect {
    pub fn opening(self) -> &'static str {
        if self == Self::Hub { "{{hub" } else { "{{" }
    }

    pub fn closing(self) -> &'static str {
        if self == Self::Hub { "hub}}" } else { "}}" }
    }
}
