//! The values of a template. They keep Go's types, on which functions and comparisons insist.

mod collections;
mod survey;
mod types;

use std::rc::Rc;
use std::sync::Arc;

pub use collections::{Bytes, List, Map};
pub use types::Type;

use super::lookup::DataIndex;
use super::time::Time;
use super::version::Version;
use crate::api::secret::WHY_WITHHELD;
use crate::yaml::Node;

/// Why something cannot be known.
pub type Why = Rc<str>;

#[derive(Clone)]
pub struct Value {
    pub(super) data: Data,
    pub(super) marks: Marks,
}

#[derive(Clone)]
pub enum Data {
    /// What an absent key gives.
    Missing,
    /// A null in a list or a map.
    Nil,
    Bool(bool),
    Int(i64, Type),
    Float(f64),
    String(Bytes),
    List(Rc<List>),
    Map(Rc<Map>),
    Time(Rc<Time>),
    Version(Rc<Version>),
    Unknown(Why, Type),
    /// An unknown string that can be printed, as this text with stand-ins. See `opaque`.
    Opaque(Bytes),
}

/// Flags that a value passes on to every value computed from it.
#[derive(Clone, Copy, Default)]
pub struct Marks {
    pub is_secret: bool,
    pub is_encrypted: bool,
    /// The index of the note that is reported if this value is printed.
    pub remark: Option<u16>,
}

impl Marks {
    pub const SECRET: Marks = Marks {
        is_secret: true,
        is_encrypted: false,
        remark: None,
    };

    pub fn and(self, other: Marks) -> Marks {
        Marks {
            is_secret: self.is_secret || other.is_secret,
            is_encrypted: self.is_encrypted || other.is_encrypted,
            remark: self.remark.or(other.remark),
        }
    }
}

impl Value {
    /// The dot of a template that has no context.
    pub fn missing() -> Self {
        Data::Missing.into()
    }

    pub fn unknown(why: &str, of_type: Type) -> Self {
        Data::Unknown(why.into(), of_type).into()
    }

    /// A map of the given type. A [`Type::Context`] has only these fields, as a Go struct does.
    pub fn map<K: Into<Bytes>>(
        of_type: Type,
        entries: impl IntoIterator<Item = (K, Value)>,
    ) -> Self {
        let map = Map::new(of_type, false);
        for (key, value) in entries {
            map.insert(key.into(), value);
        }
        Data::Map(Rc::new(map)).into()
    }

    /// A map of scalars, each of which is converted when it is read.
    pub(super) fn lazy_map(
        index: Arc<DataIndex>,
        convert: impl Fn(&str, &Node) -> Value + 'static,
    ) -> Self {
        let map = Map::new(Type::Map, false);
        map.unconverted.replace(Some((index, Box::new(convert))));
        Data::Map(Rc::new(map)).into()
    }

    /// Go's nil map, which reads as an empty one and cannot be written to.
    pub fn nil_map(of_type: Type) -> Self {
        Data::Map(Rc::new(Map::new(of_type, true))).into()
    }

    /// This map, which from now on remembers the keys that are read.
    pub fn watched(self) -> Self {
        if let Data::Map(map) = &self.data {
            map.watch();
        }
        self
    }

    /// The keys that were read of a watched map; `None` if it was read as a whole.
    pub fn keys_read(&self) -> Option<Vec<String>> {
        match &self.data {
            Data::Map(map) => map.keys_read(),
            _ => Some(Vec::new()),
        }
    }

    pub(super) fn list(of_type: Type, items: impl IntoIterator<Item = Value>) -> Self {
        let items = items.into_iter().map(Value::stored).collect();
        Data::List(Rc::new(List::new(of_type, items, false))).into()
    }

    /// A list that is Go's nil slice if it is empty, which JSON writes as `null`.
    pub(super) fn list_or_nil(of_type: Type, items: Vec<Value>) -> Self {
        let is_nil = items.is_empty();
        Data::List(Rc::new(List::new(of_type, items, is_nil))).into()
    }

    pub(super) fn int(number: i64) -> Self {
        Data::Int(number, Type::Int).into()
    }

    pub(super) fn int64(number: i64) -> Self {
        Data::Int(number, Type::Int64).into()
    }

    pub(super) fn marked(mut self, marks: Marks) -> Self {
        self.marks = self.marks.and(marks);
        self
    }

    /// Its own marks, without those of the values in it.
    pub(super) fn marks(&self) -> Marks {
        match &self.data {
            Data::Map(map) if map.has_secret_key.get() => self.marks.and(Marks::SECRET),
            _ => self.marks,
        }
    }

    /// This value as an item of a list or a map, where a missing value becomes nil.
    pub(super) fn stored(mut self) -> Self {
        if matches!(self.data, Data::Missing) {
            self.data = Data::Nil;
        }
        self
    }

    pub(super) fn is_nil(&self) -> bool {
        matches!(self.data, Data::Missing | Data::Nil)
    }

    /// Why this value is unknown, if it is. One with unknown values in it is not.
    pub(super) fn doubt(&self) -> Option<Why> {
        match &self.data {
            Data::Unknown(why, _) => Some(why.clone()),
            Data::Opaque(_) => Some(WHY_WITHHELD.into()),
            Data::Map(map) => map.doubt(),
            _ => None,
        }
    }

    /// [`Type::Any`] for nil, and where even the type is unknown.
    pub(super) fn type_of(&self) -> Type {
        match &self.data {
            Data::Missing | Data::Nil => Type::Any,
            Data::Bool(_) => Type::Bool,
            Data::Int(_, of_type) | Data::Unknown(_, of_type) => *of_type,
            Data::Float(_) => Type::Float,
            Data::String(_) | Data::Opaque(_) => Type::String,
            Data::List(list) => list.of_type,
            Data::Map(map) => map.of_type,
            Data::Time(_) => Type::Time,
            Data::Version(_) => Type::Version,
        }
    }

    /// What this is, for a message. Never the value itself, which could be a secret.
    pub(super) fn describe(&self) -> &'static str {
        match self.data {
            Data::Missing => "a missing value",
            Data::Nil => "null",
            _ => self.type_of().describe(),
        }
    }

    pub(super) fn truth(&self) -> Result<bool, Why> {
        if let Some(why) = self.doubt() {
            return Err(why);
        }
        Ok(match &self.data {
            Data::Missing | Data::Nil => false,
            Data::Bool(value) => *value,
            Data::Int(number, _) => *number != 0,
            Data::Float(number) => *number != 0.0,
            Data::String(bytes) => !bytes.is_empty(),
            Data::List(list) => !list.items().is_empty(),
            Data::Map(map) => map.of_type == Type::Context || map.len() > 0,
            _ => true,
        })
    }
}

macro_rules! into_value {
    ($($from:ty => |$value:ident| $data:expr;)*) => {
        $(impl From<$from> for Value {
            fn from($value: $from) -> Value {
                Value { data: $data, marks: Marks::default() }
            }
        })*
    };
}

into_value! {
    Data => |data| data;
    bool => |value| Data::Bool(value);
    f64 => |number| Data::Float(number);
    Bytes => |bytes| Data::String(bytes);
    &[u8] => |bytes| Data::String(bytes.into());
    Vec<u8> => |bytes| Data::String(bytes.as_slice().into());
    &str => |text| Data::String(text.into());
    String => |text| Data::String(text.as_str().into());
    Time => |time| Data::Time(Rc::new(time));
    Version => |version| Data::Version(Rc::new(version));
}
