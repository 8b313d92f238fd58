//! CEL's static types. The hub checks them when it compiles, and the `cel` crate does not.

use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum CelType {
    /// Known only at run time, so it fits everywhere.
    Dyn,
    /// Not settled yet, as for an empty list's items. It takes the type of whatever it meets.
    Open,
    /// A type without parts, such as `int` or `cidr`.
    Simple(&'static str),
    List(Box<CelType>),
    Map(Box<CelType>, Box<CelType>),
    Optional(Box<CelType>),
}

pub(super) const BOOL: CelType = CelType::Simple("bool");
pub(super) const STRING: CelType = CelType::Simple("string");
pub(super) const NULL: CelType = CelType::Simple("null");

impl CelType {
    pub fn list(item: CelType) -> Self {
        Self::List(item.into())
    }

    pub fn map(key: CelType, value: CelType) -> Self {
        Self::Map(key.into(), value.into())
    }

    /// The more general of two types, if one may stand where the other is needed.
    pub fn common(&self, other: &CelType) -> Option<CelType> {
        match (self, other) {
            (Self::Open, known) | (known, Self::Open) => Some(known.clone()),
            (Self::Dyn, _) | (_, Self::Dyn) => Some(Self::Dyn),
            (Self::List(a), Self::List(b)) => Some(Self::list(a.common(b)?)),
            (Self::Map(a, b), Self::Map(c, d)) => Some(Self::map(a.common(c)?, b.common(d)?)),
            (Self::Optional(a), Self::Optional(b)) => Some(Self::Optional(a.common(b)?.into())),
            (&NULL, nullable) | (nullable, &NULL) if nullable.may_be_null() => {
                Some(nullable.clone())
            }
            _ => (self == other).then(|| self.clone()),
        }
    }

    fn may_be_null(&self) -> bool {
        matches!(self, Self::Optional(_) | Self::Simple("ip" | "cidr"))
    }

    /// The type of a literal's items. Those that have nothing in common are `dyn`.
    pub fn of_items(types: impl IntoIterator<Item = CelType>) -> CelType {
        let common = types
            .into_iter()
            .reduce(|a, b| a.common(&b).unwrap_or(Self::Dyn));
        common.unwrap_or(Self::Open)
    }
}

impl fmt::Display for CelType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Dyn | Self::Open => "dyn",
            Self::Simple(name) => name,
            Self::List(_) => "list",
            Self::Map(..) => "map",
            Self::Optional(_) => "optional",
        })
    }
}
