//! Between the values of a template and YAML or JSON.

use super::dialect::Dialect;
use super::fault::{Evaluated, Fault, check_bytes};
use super::lookup::Stored;
use super::time::{RFC_3339, Time};
use super::value::{Data, Marks, Type, Value};
use super::{meter, opaque, steps};
use crate::api::secret;
use crate::diagnostic::Span;
use crate::yaml::{self, Entry, Kind, Node};

/// From this many keys on, `data` is converted only as far as a template reads it.
const LARGE_DATA: usize = 32;

/// An object of an API server, whose whole numbers are int64. Its secrets stay marked.
pub fn from_object(stored: &Stored, dialect: Dialect) -> Value {
    let (object, data) = (stored.object.clone(), &stored.object["data"]);
    if !data.is_map() {
        return from_node(&object);
    }
    let converted = from_node(&object.without("data"));
    let convert = move |key: &str, value: &Node| {
        if secret::is_withheld(value) && object.is_a("", "Secret") {
            from_node(&Node::from(opaque::of_key(dialect, &object, key)))
        } else {
            from_node(value)
        }
    };
    // A nested map can be changed by a template, so it must be made only once.
    let entries = if data.entries().len() >= LARGE_DATA && stored.data_index().has_only_scalars {
        Value::lazy_map(stored.data_index().clone(), convert)
    } else {
        let entries = data.entries().iter();
        Value::map(
            Type::Map,
            entries.map(|it| (&*it.key, convert(&it.key, &it.value))),
        )
    };
    if let Data::Map(map) = &converted.data {
        map.insert("data".into(), entries.marked(marks_of(data)));
    }
    converted.marked(marks_of(&stored.object))
}

fn marks_of(node: &Node) -> Marks {
    Marks {
        is_secret: node.is_secret(),
        ..Marks::default()
    }
}

fn from_node(node: &Node) -> Value {
    let value = match node.kind() {
        Kind::Map | Kind::FixedMap => {
            let entries = node.entries().iter();
            Value::map(
                Type::Map,
                entries.map(|entry| (entry.key.as_str(), from_node(&entry.value))),
            )
        }
        Kind::List => Value::list(Type::List, node.items().iter().map(from_node)),
        _ if secret::is_withheld(node) => Value::unknown(secret::WHY_WITHHELD, Type::String),
        _ if let Some(text) = secret::opaque_text(node) => opaque::sealed(text.into()),
        _ => scalar(node, Type::Int64),
    };
    value.marked(marks_of(node))
}

/// Labels or annotations, which are nil if there are none.
pub fn string_map(node: &Node) -> Value {
    if !node.is_map() {
        return Value::nil_map(Type::StringMap);
    }
    let entries = node.entries().iter().map(|entry| {
        let value = Value::from(entry.value.text());
        (entry.key.as_str(), value.marked(marks_of(&entry.value)))
    });
    Value::map(Type::StringMap, entries)
}

fn scalar(node: &Node, whole: Type) -> Value {
    match (node.kind(), &*node.canonical()) {
        (Kind::Null, _) => Data::Nil.into(),
        (Kind::Bool, text) => (text == "true").into(),
        (Kind::Int, text) => match text.parse() {
            Ok(number) => Data::Int(number, whole).into(),
            Err(_) => Value::unknown("so large a number is not worked out", Type::Any),
        },
        (Kind::Float, text) => {
            let text = text.replace(".inf", "inf").replace(".nan", "nan");
            text.parse().unwrap_or(f64::NAN).into()
        }
        _ => node.text().into(),
    }
}

/// What `fromYaml` gives.
pub fn from_yaml(node: &Node, is_text_key: &dyn Fn(&Entry) -> bool) -> Evaluated {
    meter::spend(1)?;
    let convert = |child| from_yaml(child, is_text_key);
    Ok(match node.kind() {
        Kind::Map if !node.entries().iter().all(is_text_key) => {
            Value::unknown("keys that are not strings are not worked out", Type::AnyMap)
        }
        Kind::Map => {
            let mut entries = Vec::new();
            for entry in node.entries() {
                entries.push((entry.key.as_str(), convert(&entry.value)?));
            }
            Value::map(Type::Map, entries)
        }
        Kind::List => {
            let items: Evaluated<Vec<_>> = node.items().iter().map(convert).collect();
            Value::list(Type::List, items?)
        }
        Kind::Timestamp if let Some(time) = Time::from_yaml(node.text()) => time.into(),
        _ => scalar(node, Type::Int),
    })
}

pub fn from_json(json: &serde_json::Value) -> Evaluated {
    use serde_json::Value as Json;
    meter::check()?;
    Ok(match json {
        Json::Null => Data::Nil.into(),
        Json::Bool(value) => (*value).into(),
        Json::Number(number) => number.as_f64().unwrap_or(f64::NAN).into(),
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => {
            let items: Evaluated<Vec<_>> = items.iter().map(from_json).collect();
            Value::list(Type::List, items?)
        }
        Json::Object(fields) => {
            let mut entries = Vec::new();
            for (key, value) in fields {
                entries.push((key.as_str(), from_json(value)?));
            }
            Value::map(Type::Map, entries)
        }
    })
}

/// A surveyed value, for `toYaml`.
pub fn to_node(value: &Value) -> Evaluated<Node> {
    meter::spend(2)?;
    let text = |bytes: &[u8]| match str::from_utf8(bytes) {
        Ok(text) => Ok(yaml::Text::from(text)),
        Err(_) => Err(Fault::unknown(
            "toYaml is not worked out for text that is not UTF-8",
        )),
    };
    Ok(match &value.data {
        Data::Missing | Data::Nil => Node::null(),
        Data::Bool(value) => (*value).into(),
        Data::Int(number, of_type) if *of_type != Type::Duration => (*number).into(),
        Data::Float(number) => Node::scalar(Kind::Float, yaml::format_float(*number), Span::NONE),
        Data::String(bytes) => text(bytes)?.into(),
        Data::Time(time) => Node::scalar(Kind::Timestamp, time.format(RFC_3339), Span::NONE),
        Data::List(list) => Node::list(
            list.items()
                .iter()
                .map(to_node)
                .collect::<Evaluated<Vec<_>>>()?,
        ),
        Data::Map(map) if map.of_type != Type::Context => {
            let mut entries = Vec::new();
            for (key, value) in map.entries() {
                entries.push(Entry::new(text(&key)?, to_node(&value)?));
            }
            Node::map(entries)
        }
        _ => {
            return Err(Fault::unknown(format!(
                "toYaml is not worked out for {}",
                value.describe()
            )));
        }
    })
}

#[derive(Clone, Copy, PartialEq)]
pub enum JsonStyle {
    /// With `<`, `>` and `&` escaped.
    Escaped,
    Raw,
    Pretty,
}

/// A surveyed value with the bytes that Go gives it.
pub fn to_json(value: &Value, style: JsonStyle) -> Evaluated<String> {
    let mut writer = JsonWriter {
        style,
        out: String::new(),
    };
    let written = writer.value(value, 0);
    steps::count_items(writer.out.len() / 2);
    written.map(|()| writer.out)
}

struct JsonWriter {
    style: JsonStyle,
    out: String,
}

impl JsonWriter {
    fn value(&mut self, value: &Value, depth: usize) -> Evaluated<()> {
        check_bytes(self.out.len())?;
        steps::count_steps(1);
        match &value.data {
            Data::Bool(value) => self.out += &value.to_string(),
            Data::Int(number, _) => self.out += &number.to_string(),
            Data::Float(number) => self.float(*number)?,
            Data::String(bytes) => self.string(bytes),
            Data::Time(time) => self.string(time.format(RFC_3339).as_bytes()),
            Data::Version(version) => self.string(version.parts.to_string().as_bytes()),
            Data::List(list) if !list.is_nil => {
                self.out.push('[');
                for (index, item) in list.items().iter().enumerate() {
                    self.separate(index, depth + 1);
                    self.value(item, depth + 1)?;
                }
                self.close(']', list.items().len(), depth);
            }

            Data::Map(map) if !map.is_nil => {
                self.out.push('{');
                for (index, (key, item)) in map.entries().iter().enumerate() {
                    self.separate(index, depth + 1);
                    self.string(key);
                    self.out += if self.style == JsonStyle::Pretty {
                        ": "
                    } else {
                        ":"
                    };
                    self.value(item, depth + 1)?;
                }
                self.close('}', map.len(), depth);
            }
            _ => self.out += "null",
        }
        Ok(())
    }

    fn separate(&mut self, index: usize, depth: usize) {
        if index > 0 {
            self.out.push(',');
        }
        if self.style == JsonStyle::Pretty {
            self.out.extend(["\n", &"  ".repeat(depth)]);
        }
    }

    fn close(&mut self, bracket: char, count: usize, depth: usize) {
        if count > 0 {
            self.separate(0, depth);
        }
        self.out.push(bracket);
    }

    fn float(&mut self, number: f64) -> Evaluated<()> {
        if !number.is_finite() {
            return Err(Fault::unknown(
                "a number that is not finite is not written as JSON",
            ));
        }
        self.out += &match number.abs() {
            1e21.. => format!("{number:e}").replace('e', "e+"),
            0.0 | 1e-6.. => number.to_string(),
            _ => format!("{number:e}"),
        };
        Ok(())
    }

    fn string(&mut self, bytes: &[u8]) {
        self.out.push('"');
        for chunk in bytes.utf8_chunks() {
            for character in chunk.valid().chars() {
                let is_markup =
                    matches!(character, '<' | '>' | '&') && self.style != JsonStyle::Raw;
                match character {
                    '"' | '\\' => self.out.extend(['\\', character]),
                    '\n' => self.out += "\\n",
                    '\r' => self.out += "\\r",
                    '\t' => self.out += "\\t",
                    '\x08' => self.out += "\\b",
                    '\x0C' => self.out += "\\f",
                    _ if is_markup || matches!(character, ..' ' | '\u{2028}' | '\u{2029}') => {
                        self.out += &format!("\\u{:04x}", u32::from(character));
                    }
                    _ => self.out.push(character),
                }
            }
            self.out += &"\\ufffd".repeat(chunk.invalid().len());
        }
        self.out.push('"');
    }
}
