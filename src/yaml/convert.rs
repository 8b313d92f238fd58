//! Between nodes and Rust's own values.

use compact_str::ToCompactString;

use super::kind::Kind;
use super::node::{Entry, Node, Text};
use crate::diagnostic::{Span, Spanned};

/// A mapping from literal keys. A value that is `None` is left out.
#[macro_export]
macro_rules! map {
    ($($key:expr => $value:expr),* $(,)?) => {
        $crate::yaml::Node::from_fields([
            $(($key, $crate::yaml::IntoField::into_field($value))),*
        ])
    };
}

macro_rules! into_node {
    ($($from:ty => |$value:ident| $node:expr;)*) => {
        $(impl From<$from> for Node {
            fn from($value: $from) -> Node {
                $node
            }
        })*
    };
}

into_node! {
    &str => |text| Node::scalar(Kind::Plain, text, Span::NONE);
    String => |text| Node::scalar(Kind::Plain, text, Span::NONE);
    Text => |text| Node::scalar(Kind::Plain, text, Span::NONE);
    &Text => |text| text.clone().into();
    &Spanned<Text> => |text| Node::from(&text.value).at(text.span);
    bool => |value| Node::scalar(Kind::Bool, value.to_compact_string(), Span::NONE);
    i64 => |value| Node::scalar(Kind::Int, value.to_compact_string(), Span::NONE);
    &Node => |node| node.clone();
}

impl From<serde_json::Value> for Node {
    fn from(json: serde_json::Value) -> Node {
        use serde_json::Value as Json;
        match json {
            Json::Null => Node::null(),
            Json::Bool(value) => value.into(),
            Json::Number(number) => {
                let kind = if number.is_f64() {
                    Kind::Float
                } else {
                    Kind::Int
                };
                Node::scalar(kind, number.to_compact_string(), Span::NONE)
            }
            Json::String(text) => Node::scalar(Kind::Quoted, text, Span::NONE),
            Json::Array(items) => Node::list(items),
            Json::Object(map) => Node::map(map.into_iter().map(|(key, it)| Entry::new(key, it))),
        }
    }
}

/// A value of [`map!`](crate::map): anything that becomes a node, or an option of it.
pub trait IntoField<Marker> {
    fn into_field(self) -> Option<Node>;
}

impl<T: Into<Node>> IntoField<Node> for T {
    fn into_field(self) -> Option<Node> {
        Some(self.into())
    }
}

impl<T: Into<Node>> IntoField<Option<Node>> for Option<T> {
    fn into_field(self) -> Option<Node> {
        self.map(Into::into)
    }
}

impl serde::Serialize for Node {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.kind() {
            Kind::Null => serializer.serialize_unit(),
            Kind::Bool => serializer.serialize_bool(self.canonical() == "true"),
            Kind::Int | Kind::Float => match (self.as_i64(), self.canonical().parse()) {
                (Some(integer), _) => serializer.serialize_i64(integer),
                (None, Ok(float)) => serializer.serialize_f64(float),
                (None, Err(_)) => serializer.serialize_str(self.text()),
            },
            Kind::List => serializer.collect_seq(self.items()),
            Kind::Map | Kind::FixedMap => {
                let entries = self.entries().iter();
                serializer.collect_map(entries.map(|entry| (&entry.key, &entry.value)))
            }
            _ => serializer.serialize_str(self.text()),
        }
    }
}
