//! Running `serde::Deserialize` on a tree without stopping at the first mistake.
//!
//! A wrong type or an unknown field is recorded, an empty value stands in, and decoding goes on.
//! Field names match in any letter case. A field whose name starts with `$` is a group that reads
//! the same mapping as its parent, which replaces serde's `flatten`: that would lose positions and
//! the text of `4.10`.

use std::cell::{Cell, RefCell};
use std::marker::PhantomData;

use rustc_hash::FxHashSet;
use serde::de::value::{Error, MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, IntoDeserializer, Visitor};
use serde::{Deserialize, Deserializer};

use super::kind::Kind;
use super::node::Node;
use super::scalar::boolean;
use crate::diagnostic::{Code, Diagnostic, Report, Span, Spanned, closest, or_list};

const NODE: &str = "$node";
const SPANNED: &str = "$spanned";

thread_local! {
    /// serde's data model has no room for a node or a span, so each is passed beside it, and taken
    /// at once.
    static PASSED_NODE: Cell<Option<Node>> = const { Cell::new(None) };
    static PASSED_SPAN: Cell<Span> = const { Cell::new(Span::NONE) };
}

/// A decoded value.
pub struct Decoded<T> {
    pub value: T,
    /// The mappings in which a field was misspelt or replaced by a stand-in. A field that they seem
    /// to lack needs no second error.
    pub flawed: FxHashSet<Span>,
}

/// Says where a field belongs, given the mapping's own fields and its name, if some other mapping
/// has such a field.
type AdviseMove = fn(&[&str], &str) -> Option<String>;

/// Decodes a type whose fields all have defaults, recording every mistake.
pub fn decode<T: DeserializeOwned + Default>(
    node: &Node,
    advise_move: AdviseMove,
    report: &mut Report,
) -> Decoded<T> {
    let log = RefCell::new(Log {
        report: Report::default(),
        flawed: FxHashSet::default(),
        advise_move,
    });
    let result = T::deserialize(Decoder {
        node,
        name: "the document",
        owner: node.span,
        log: &log,
        group_of: None,
    });
    let log = log.into_inner();
    report.append(log.report);
    let result = result.map_err(|error| Code::WrongType.at(node.span, error.to_string()));
    Decoded {
        value: report.accept(result).unwrap_or_default(),
        flawed: log.flawed,
    }
}

/// For `deserialize_with`: reads a field that is written as null as an empty value, not as an
/// absent one.
pub fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

struct Log {
    report: Report,
    flawed: FxHashSet<Span>,
    advise_move: AdviseMove,
}

/// The field names that the groups of one mapping have claimed.
type KnownFields = RefCell<Vec<&'static [&'static str]>>;

#[derive(Clone, Copy)]
struct Decoder<'a> {
    node: &'a Node,
    /// The field being read, and the mapping that it stands in.
    name: &'a str,
    owner: Span,
    log: &'a RefCell<Log>,
    group_of: Option<&'a KnownFields>,
}

impl<'a> Decoder<'a> {
    fn record(&self, owner: Span, diagnostic: Diagnostic) {
        let mut log = self.log.borrow_mut();
        log.report.push(diagnostic);
        log.flawed.extend([owner, self.node.span]);
    }

    fn expect(&self, fits: bool, expected: &str, help: &str) {
        if !fits && !self.node.is_null() && self.group_of.is_none() {
            let message = format!(
                "`{}` takes {expected}, not {}",
                self.name,
                self.node.describe()
            );
            self.record(
                self.owner,
                Code::WrongType.at(self.node.span, message).help(help),
            );
        }
    }

    fn child(&self, name: &'a str, node: &'a Node) -> Self {
        Self {
            node,
            name,
            owner: self.node.span,
            log: self.log,
            group_of: None,
        }
    }

    fn report_unknown_fields(&self, known: &[&'static [&'static str]]) {
        let names = || {
            let claimed = known.iter().flat_map(|names| names.iter().copied());
            claimed.filter(|name| !name.starts_with('$'))
        };
        for entry in self.node.entries() {
            if names().any(|name| name.eq_ignore_ascii_case(&entry.key)) {
                continue;
            }
            let help = self.help_for_unknown(&entry.key, &Vec::from_iter(names()));
            let message = format!("unknown field `{}` in `{}`", entry.key, self.name);
            let error = Code::UnknownField.at(entry.key_span, message);
            self.record(self.node.span, error.help(help));
        }
    }

    fn help_for_unknown(&self, key: &str, names: &[&str]) -> String {
        if let Some(advice) = (self.log.borrow().advise_move)(names, key) {
            advice
        } else if let Some(name) = closest(key, names.iter().copied()) {
            format!("did you mean `{name}`?")
        } else if names.len() <= 12 {
            format!("use {}", or_list(names))
        } else {
            "check its spelling and its indentation".into()
        }
    }

    fn field<'b>(self, name: &'static str, known: &'b KnownFields) -> Option<Decoder<'b>>
    where
        'a: 'b,
    {
        if name.starts_with('$') {
            return Some(Decoder {
                group_of: Some(known),
                ..self
            });
        }
        let mut spellings = self
            .node
            .entries()
            .iter()
            .filter(|entry| entry.key.eq_ignore_ascii_case(name));
        let entry = spellings.next()?;
        if let Some(again) = spellings.next() {
            let message = format!("`{}` and `{}` are the same field", entry.key, again.key);
            self.record(
                self.node.span,
                Code::DuplicateKey
                    .at(again.key_span, message)
                    .help("remove one"),
            );
        }
        Some(self.child(name, &entry.value))
    }
}

impl<'de> IntoDeserializer<'de, Error> for Decoder<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for Decoder<'_> {
    type Error = Error;

    /// Everything that is not asked for by type is text, and takes any scalar as it was written.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.expect(
            self.node.is_scalar() && self.node.kind() != Kind::Tagged,
            "text",
            "write one value, in quotes",
        );
        visitor.visit_str(self.node.text())
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let value = boolean(self.node.text());
        self.expect(value.is_some(), "a Boolean", "write `true` or `false`");
        visitor.visit_bool(value.unwrap_or_default())
    }

    fn deserialize_i64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let value = self.node.as_i64().or_else(|| self.node.text().parse().ok());
        self.expect(value.is_some(), "a whole number", "write digits only");
        visitor.visit_i64(value.unwrap_or_default())
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.node.is_null() {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        match name {
            NODE => PASSED_NODE.set(Some(self.node.clone())),
            SPANNED => PASSED_SPAN.set(self.node.span),
            _ => {}
        }
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.expect(
            self.node.is_list(),
            "a list",
            "start each item with `- `, or write `[...]`",
        );
        // Collected first, so that the list is allocated once, at its size.
        let items: Vec<&Node> = self
            .node
            .items()
            .iter()
            .filter(|item| !item.is_null())
            .collect();
        visitor.visit_seq(SeqDeserializer::new(
            items.into_iter().map(|node| Decoder { node, ..self }),
        ))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.expect(self.node.is_map(), "a mapping", "write `key: value` pairs");
        let entries = self
            .node
            .entries()
            .iter()
            .map(|entry| (entry.key.as_str(), self.child(&entry.key, &entry.value)));
        visitor.visit_map(MapDeserializer::new(entries))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        if !self.node.is_map() {
            let example = names
                .iter()
                .find(|name| matches!(**name, "path" | "labelSelector" | "name"));
            let help = format!(
                "write fields, such as `{}: ...`",
                example.unwrap_or(&names[0])
            );
            self.expect(false, "a mapping", &help);
        }
        let own = KnownFields::default();
        let known = self.group_of.unwrap_or(&own);
        known.borrow_mut().push(names);
        let fields = names
            .iter()
            .filter_map(|&name| Some((name, self.field(name, known)?)));
        let value = visitor.visit_map(MapDeserializer::new(fields));
        if self.group_of.is_none() {
            self.report_unknown_fields(&own.borrow());
        }
        value
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct tuple tuple_struct enum identifier ignored_any
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct NodeVisitor;
        impl<'de> Visitor<'de> for NodeVisitor {
            type Value = Node;

            fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.write_str("a YAML node")
            }

            fn visit_newtype_struct<D: Deserializer<'de>>(self, _: D) -> Result<Node, D::Error> {
                PASSED_NODE
                    .take()
                    .ok_or_else(|| de::Error::custom("a node can only be decoded from a tree"))
            }
        }
        deserializer.deserialize_newtype_struct(NODE, NodeVisitor)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Spanned<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct SpannedVisitor<T>(PhantomData<T>);
        impl<'de, T: Deserialize<'de>> Visitor<'de> for SpannedVisitor<T> {
            type Value = Spanned<T>;

            fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.write_str("a value with a position")
            }

            fn visit_newtype_struct<D: Deserializer<'de>>(
                self,
                deserializer: D,
            ) -> Result<Spanned<T>, D::Error> {
                let span = PASSED_SPAN.take();
                Ok(Spanned {
                    value: T::deserialize(deserializer)?,
                    span,
                })
            }
        }
        deserializer.deserialize_newtype_struct(SPANNED, SpannedVisitor(PhantomData))
    }
}
