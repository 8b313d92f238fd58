//! CEL's static types. The hub checks them when it compiles, and the `cel` crate does not.

use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Type {
    /// Known only at run time, so it fits everywhere.
    Dyn,
    /// Not settled yet, as for an empty list's items. It takes the type of whatever it meets.
    Open,
    /// A type without parts, such as `int` or `cidr`.
    Simple(&'static str),
    List(Box<Type>),
    Map(Box<Type>, Box<Type>),
    Optional(Box<Type>),
}

pub(super) const BOOL: Type = Type::Simple("bool");
pub(super) const STRING: Type = Type::Simple("string");
pub(super) const NULL: Type = Type::Simple("null");

impl Type {
    pub fn list(item: Type) -> Self {
        Self::List(item.into())
    }

    pub fn map(key: Type, value: Type) -> Self {
        Self::Map(key.into(), value.into())
    }

    /// The more general of two types, if one may stand where the other is needed.
    pub fn common(&self, other: &Type) -> Option<Type> {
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
    pub fn of_items(types: impl IntoIterator<Item = Type>) -> Type {
        let common = types
            .into_iter()
            .reduce(|a, b| a.common(&b).unwrap_or(Self::Dyn));
        common.unwrap_or(Self::Open)
    }
}

impl fmt::Display for Type {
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
