//! The tree. Collections are shared and immutable, so a clone is cheap and an edit copies only the
//! path to it.

use std::borrow::Cow;
use std::ops::Index;
use std::sync::Arc;

use compact_str::CompactString;

use super::kind::Kind;
use super::{scalar, timestamp};
use crate::diagnostic::{Span, Spanned};

/// A string that needs no allocation when short, as most keys and values are.
pub type Text = CompactString;

/// Text and where it was written.
pub type Str = Spanned<Text>;

#[derive(Clone, Debug)]
enum NodeData {
    Scalar(Text),
    /// A marked text, and the same with a placeholder for each secret in it.
    PartlySecret(Arc<[Text; 2]>),
    List(Arc<[Node]>),
    Map(Arc<[Entry]>),
}

/// A YAML value and where it was written.
///
/// Indexing by key never fails: a missing value reads as null, and null as empty text, list or
/// mapping.
#[derive(Clone, Debug)]
pub struct Node {
    data: NodeData,
    kind: Kind,
    /// Set by [`crate::api::secret::mark`]. It stays with the value wherever that is copied to.
    is_secret: bool,
    pub span: Span,
}

/// A key and its value. Keys are always text, as in JSON.
#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Text,
    pub key_span: Span,
    pub value: Node,
}

impl Entry {
    pub fn new(key: impl Into<Text>, value: impl Into<Node>) -> Self {
        Self {
            key: key.into(),
            key_span: Span::NONE,
            value: value.into(),
        }
    }

    /// The same key with another value.
    pub fn with_value(&self, value: Node) -> Self {
        Self {
            key: self.key.clone(),
            key_span: self.key_span,
            value,
        }
    }
}

static MISSING: Node = Node {
    data: NodeData::Scalar(Text::const_new("")),
    kind: Kind::Null,
    is_secret: false,
    span: Span::NONE,
};

impl Node {
    pub fn scalar(kind: Kind, text: impl Into<Text>, span: Span) -> Self {
        Self {
            data: NodeData::Scalar(text.into()),
            kind,
            is_secret: false,
            span,
        }
    }

    pub fn null() -> Self {
        Self::scalar(Kind::Null, "null", Span::NONE)
    }

    pub fn list<T: Into<Node>>(items: impl IntoIterator<Item = T>) -> Self {
        Self {
            data: NodeData::List(items.into_iter().map(Into::into).collect()),
            kind: Kind::List,
            is_secret: false,
            span: Span::NONE,
        }
    }

    pub fn map(entries: impl IntoIterator<Item = Entry>) -> Self {
        Self {
            data: NodeData::Map(entries.into_iter().collect()),
            kind: Kind::Map,
            is_secret: false,
            span: Span::NONE,
        }
    }

    /// What [`map!`](crate::map) expands to.
    pub fn from_fields<const N: usize>(fields: [(&'static str, Option<Node>); N]) -> Self {
        // Counting first lets the entries be collected straight into their one allocation.
        let count = fields.iter().filter(|(_, value)| value.is_some()).count();
        let mut present = fields
            .into_iter()
            .filter_map(|(key, value)| Some(Entry::new(Text::const_new(key), value?)));
        Self::map((0..count).map(|_| present.next().expect("counted above")))
    }

    /// This mapping, to be written in its own order.
    pub fn in_fixed_order(mut self) -> Self {
        if self.is_map() {
            self.kind = Kind::FixedMap;
        }
        self
    }

    pub fn at(self, span: Span) -> Self {
        Self { span, ..self }
    }

    /// This value, marked as one that must not be shown. A mapping is marked for its keys.
    pub fn into_secret(self) -> Self {
        Self {
            is_secret: true,
            ..self
        }
    }

    /// This text, marked as a whole, with what may be shown of it.
    pub fn into_partly_secret(self, shown: &str) -> Self {
        Self {
            data: NodeData::PartlySecret(Arc::new([self.text().into(), shown.into()])),
            ..self.into_secret()
        }
    }

    /// What may be shown of a marked text, if that is known.
    pub fn shown_part(&self) -> Option<&str> {
        match &self.data {
            NodeData::PartlySecret(texts) if self.is_secret => Some(&texts[1]),
            _ => None,
        }
    }

    /// This value without the mark, for a user who has asked to see it.
    pub fn into_public(self) -> Self {
        Self {
            is_secret: false,
            ..self
        }
    }

    /// This scalar in another form, with its position and its mark.
    pub fn respelt(&self, kind: Kind, text: impl Into<Text>) -> Self {
        Self {
            is_secret: self.is_secret,
            ..Self::scalar(kind, text, self.span)
        }
    }

    pub fn is_secret(&self) -> bool {
        self.is_secret
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    pub fn is_null(&self) -> bool {
        self.kind == Kind::Null
    }

    pub fn is_map(&self) -> bool {
        matches!(self.data, NodeData::Map(_))
    }

    pub fn is_list(&self) -> bool {
        self.kind == Kind::List
    }

    /// Whether this is a scalar other than null.
    pub fn is_scalar(&self) -> bool {
        !self.is_map() && !self.is_list() && !self.is_null()
    }

    pub fn is_string(&self) -> bool {
        matches!(
            self.kind,
            Kind::Plain | Kind::Quoted | Kind::Folded | Kind::Tagged | Kind::Timestamp
        )
    }

    pub fn is_number(&self) -> bool {
        matches!(self.kind, Kind::Int | Kind::Float)
    }

    /// Whether this is an unquoted date or time that Go programs write back in another form.
    pub fn is_unstable_timestamp(&self) -> bool {
        self.kind == Kind::Timestamp && !timestamp::is_canonical_timestamp(self.text())
    }

    /// Whether this is null, `""`, `[]` or `{}`.
    pub fn is_empty(&self) -> bool {
        self.text().is_empty() && self.items().is_empty() && self.entries().is_empty()
    }

    /// This node, unless it is null or missing.
    pub fn non_null(&self) -> Option<&Node> {
        if self.is_null() { None } else { Some(self) }
    }

    /// This node, unless it is empty.
    pub fn non_empty(&self) -> Option<&Node> {
        if self.is_empty() { None } else { Some(self) }
    }

    /// A scalar's text as it was written; empty for null and for collections.
    pub fn text(&self) -> &str {
        if self.is_null() { "" } else { self.spelling() }
    }

    /// As [`Node::text`], but also tells `~` and `null` from nothing at all.
    pub fn spelling(&self) -> &str {
        match &self.data {
            NodeData::Scalar(text) => text,
            NodeData::PartlySecret(texts) => &texts[0],
            _ => "",
        }
    }

    /// A scalar's value in the one spelling that Go writes it in: `0x1F` is `31`.
    pub fn canonical(&self) -> Cow<'_, str> {
        scalar::canonical(self.kind, self.spelling())
    }

    pub fn as_i64(&self) -> Option<i64> {
        if !self.is_number() {
            return None;
        }
        self.canonical().parse().ok()
    }

    pub fn items(&self) -> &[Node] {
        match &self.data {
            NodeData::List(items) => items,
            _ => &[],
        }
    }

    pub fn entries(&self) -> &[Entry] {
        match &self.data {
            NodeData::Map(entries) => entries,
            _ => &[],
        }
    }

    /// The items of a list or the values of a mapping.
    pub fn children(&self) -> impl Iterator<Item = &Node> {
        self.items()
            .iter()
            .chain(self.entries().iter().map(|entry| &entry.value))
    }

    /// Calls `visit` on this node and everything in it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Node)) {
        visit(self);
        for child in self.children() {
            child.walk(visit);
        }
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().find(|entry| entry.key == key)
    }

    /// The first entry with this key in any letter case, which is how a generator's fields match.
    pub fn entry_in_any_case(&self, key: &str) -> Option<&Entry> {
        let mut entries = self.entries().iter();
        entries.find(|entry| entry.key.eq_ignore_ascii_case(key))
    }

    /// The value of a key, which may be null.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.value)
    }

    /// A mapping with `key` set. Anything but a mapping counts as an empty one.
    pub fn with(&self, key: &str, value: impl Into<Node>) -> Node {
        let mut entries = self.entries().to_vec();
        match entries.iter_mut().find(|entry| entry.key == key) {
            Some(entry) => entry.value = value.into(),
            None => entries.push(Entry::new(key, value)),
        }
        Node::map(entries).at(self.span)
    }

    /// A mapping with the value at `path` set, creating the mappings on the way.
    pub fn with_path(&self, path: &[&str], value: impl Into<Node>) -> Node {
        match path.split_first() {
            Some((key, rest)) => self.with(key, self[key].with_path(rest, value)),
            None => value.into(),
        }
    }

    /// This mapping with only the entries that `keep` accepts.
    pub fn filtered(&self, keep: impl Fn(&Entry) -> bool) -> Node {
        if self.entries().iter().all(&keep) {
            return self.clone();
        }
        Node::map(self.entries().iter().filter(|entry| keep(entry)).cloned()).at(self.span)
    }

    pub fn without(&self, key: &str) -> Node {
        self.filtered(|entry| entry.key != key)
    }

    /// This collection with each child for which `change` gives a value replaced; `None` if there
    /// is no such child.
    pub fn map_children(&self, mut change: impl FnMut(&Node) -> Option<Node>) -> Option<Node> {
        let mut copy: Option<Node> = None;
        for (index, child) in self.children().enumerate() {
            let Some(changed) = change(child) else {
                continue;
            };
            match &mut copy.get_or_insert_with(|| self.clone()).data {
                NodeData::List(items) => Arc::make_mut(items)[index] = changed,
                NodeData::Map(entries) => Arc::make_mut(entries)[index].value = changed,
                NodeData::Scalar(_) | NodeData::PartlySecret(_) => {}
            }
        }
        copy
    }

    /// This tree with each scalar for which `change` gives a value replaced. Untouched parts are
    /// shared.
    pub fn map_scalars(&self, change: &impl Fn(&Node) -> Option<Node>) -> Node {
        fn changed(node: &Node, change: &impl Fn(&Node) -> Option<Node>) -> Option<Node> {
            match node.data {
                NodeData::Scalar(_) | NodeData::PartlySecret(_) => change(node),
                _ => node.map_children(|child| changed(child, change)),
            }
        }
        changed(self, change).unwrap_or_else(|| self.clone())
    }

    /// Whether `test` holds for this node or anything in it.
    pub fn any(&self, test: &impl Fn(&Node) -> bool) -> bool {
        test(self) || self.children().any(|child| child.any(test))
    }

    /// Whether this is a clone of `other`, which is much quicker to tell than equality.
    pub fn is_clone_of(&self, other: &Node) -> bool {
        match (&self.data, &other.data) {
            (NodeData::List(a), NodeData::List(b)) => Arc::ptr_eq(a, b),
            (NodeData::Map(a), NodeData::Map(b)) => Arc::ptr_eq(a, b),
            (NodeData::Scalar(a), NodeData::Scalar(b)) => self.kind == other.kind && a == b,
            _ => false,
        }
    }

    /// What this is, for a message. Never the value itself, which could be a secret.
    pub fn describe(&self) -> &'static str {
        match self.kind {
            Kind::Null => "nothing",
            Kind::Bool => "a Boolean",
            Kind::Int | Kind::Float => "a number",
            Kind::Timestamp | Kind::Plain | Kind::Quoted | Kind::Folded => "text",
            Kind::Tagged => "a YAML tag (`!`)",
            Kind::List => "a list",
            Kind::Map | Kind::FixedMap => "a mapping",
        }
    }
}

impl Default for Node {
    fn default() -> Self {
        MISSING.clone()
    }
}

impl<K: AsRef<str>> Index<K> for Node {
    type Output = Node;

    fn index(&self, key: K) -> &Node {
        self.get(key.as_ref()).unwrap_or(&MISSING)
    }
}

/// Equality of meaning: positions, quoting, the spelling of numbers and the order of keys do not
/// count.
impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        if self.is_clone_of(other) {
            return true;
        }
        match (&self.data, &other.data) {
            (NodeData::List(a), NodeData::List(b)) => a == b,
            (NodeData::Map(a), NodeData::Map(b)) => same_entries(a, b),
            (NodeData::List(_) | NodeData::Map(_), _)
            | (_, NodeData::List(_) | NodeData::Map(_)) => false,
            _ => same_scalar(self, other),
        }
    }
}

fn same_entries(a: &[Entry], b: &[Entry]) -> bool {
    if a.len() != b.len() {
        return false;
    }
    // The keys are usually in the same order, which spares sorting them.
    if a.iter().zip(b).all(|(a, b)| a.key == b.key) {
        return a.iter().zip(b).all(|(a, b)| a.value == b.value);
    }
    sorted_by_key(a) == sorted_by_key(b)
}

fn sorted_by_key(entries: &[Entry]) -> Vec<(&Text, &Node)> {
    let mut pairs: Vec<_> = entries
        .iter()
        .map(|entry| (&entry.key, &entry.value))
        .collect();
    pairs.sort_unstable_by_key(|(key, _)| *key);
    pairs
}

fn same_scalar(a: &Node, b: &Node) -> bool {
    let (a_text, b_text) = (a.canonical(), b.canonical());
    if a_text == b_text {
        return a.is_string() == b.is_string();
    }
    // An integer and a float spell one value differently: `1000000` and `1e+06`.
    let is_mixed = a.is_number() && b.is_number() && a.kind != b.kind;
    is_mixed
        && a_text
            .parse::<f64>()
            .is_ok_and(|value| b_text.parse() == Ok(value))
}
