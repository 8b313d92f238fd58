//! The Go types that a template can meet.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Any,
    Bool,
    Int,
    Int64,
    Uint8,
    Uint64,
    Float,
    String,
    List,
    Strings,
    Ints,
    Map,
    StringMap,
    /// What `fromYaml` makes of a mapping with a key that is not a string. It is always unknown.
    AnyMap,
    /// The struct that is a template's first dot.
    Context,
    Time,
    Duration,
    Month,
    Version,
}

impl Type {
    /// As `%T` prints it.
    pub(in crate::template) fn go_name(self) -> &'static str {
        match self {
            Self::Any => "<nil>",
            Self::Bool => "bool",
            Self::Int => "int",
            Self::Int64 => "int64",
            Self::Uint8 => "uint8",
            Self::Uint64 => "uint64",
            Self::Float => "float64",
            Self::String => "string",
            Self::List => "[]interface {}",
            Self::Strings => "[]string",
            Self::Ints => "[]int",
            Self::Map => "map[string]interface {}",
            Self::StringMap => "map[string]string",
            Self::AnyMap => "map[interface {}]interface {}",
            Self::Context => "struct",
            Self::Time => "time.Time",
            Self::Duration => "time.Duration",
            Self::Month => "time.Month",
            Self::Version => "*semver.Version",
        }
    }

    /// As `kindOf` gives it.
    pub(in crate::template) fn go_kind(self) -> &'static str {
        match self {
            Self::Any => "invalid",
            Self::List | Self::Strings | Self::Ints => "slice",
            Self::Map | Self::StringMap | Self::AnyMap => "map",
            Self::Time => "struct",
            Self::Duration => "int64",
            Self::Month => "int",
            Self::Version => "ptr",
            _ => self.go_name(),
        }
    }

    pub(in crate::template) fn describe(self) -> &'static str {
        match self {
            Self::Any => "a value",
            Self::Bool => "a Boolean",
            Self::Int => "an int",
            Self::Int64 => "an int64",
            Self::Uint8 => "a byte",
            Self::Uint64 => "a uint64",
            Self::Float => "a float",
            Self::String => "a string",
            Self::List | Self::Strings | Self::Ints => "a list",
            Self::Map => "a map",
            Self::StringMap => "a map[string]string",
            Self::AnyMap => "a map with keys that are not strings",
            Self::Context => "the context",
            Self::Time => "a time",
            Self::Duration => "a duration",
            Self::Month => "a month",
            Self::Version => "a version",
        }
    }

    pub(in crate::template) fn is_integer(self) -> bool {
        matches!(
            self,
            Self::Int | Self::Int64 | Self::Uint8 | Self::Uint64 | Self::Duration | Self::Month
        )
    }

    pub(in crate::template) fn is_list(self) -> bool {
        matches!(self, Self::List | Self::Strings | Self::Ints)
    }

    pub(in crate::template) fn is_map(self) -> bool {
        matches!(self, Self::Map | Self::StringMap | Self::AnyMap)
    }

    /// The type of what a list or a map of this type holds.
    pub(in crate::template) fn element(self) -> Type {
        match self {
            Self::Strings | Self::StringMap => Self::String,
            Self::Ints => Self::Int,
            _ => Self::Any,
        }
    }
}
