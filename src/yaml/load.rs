//! Text to trees. This is the only file that knows the parser.

use base64::Engine;
use granit_parser::{ErrorKind, Event, Marker, Parser, ScalarStyle, StrInput, StructureStyle, Tag};
use rustc_hash::{FxHashMap, FxHashSet};

use super::budget::{Budget, MAX_DEPTH, too_deep};
use super::kind::Kind;
use super::node::{Entry, Node};
use super::version::{self, Version};
use super::{json, scalar};
use crate::diagnostic::{Code, Diagnostic, Report, Result, Source, Span};

/// The non-empty documents of a source.
pub fn parse(source: &Source) -> Result<Vec<Node>> {
    parse_as(Version::Usual, source)
}

pub fn parse_as(version: Version, source: &Source) -> Result<Vec<Node>> {
    let mut loader = DocumentReader::new(&source.text, source.span, true);
    loader.version = version;
    loader.documents()
}

/// [`parse`] for a source that may hold only so many values.
pub fn parse_within(source: &Source, max_values: usize) -> Result<Vec<Node>> {
    let mut loader = DocumentReader::new(&source.text, source.span, true);
    loader.max_values = max_values;
    loader.documents()
}

/// [`parse`], but a key that is set again has its last value. `report` gets a warning if that is
/// the same as before, and otherwise an error.
pub fn parse_with_repeats(source: &Source, report: &mut Report) -> Result<Vec<Node>> {
    let mut loader = DocumentReader::new(&source.text, source.span, true);
    loader.repeats = Some(report);
    loader.documents()
}

/// The documents of a text that is not kept.
pub fn parse_without_positions(text: &str) -> Result<Vec<Node>> {
    match json::parse(text) {
        Some(document) => Ok(vec![document]),
        None => DocumentReader::new(text, Span::NONE, false).documents(),
    }
}

/// The documents in a string value. They all take that value's position, as its lines are not the
/// file's.
pub fn parse_embedded(node: &Node) -> Result<Vec<Node>> {
    parse_embedded_as(Version::Usual, node)
}

pub fn parse_embedded_as(version: Version, node: &Node) -> Result<Vec<Node>> {
    let mut loader = DocumentReader::new(node.text(), node.span, false);
    loader.version = version;
    loader.documents()
}

/// The first document of text that is in no file, or null. Its spans are offsets into the text.
pub fn parse_first(version: Version, text: &str, max_values: usize) -> Result<Node> {
    parse_first_counted(version, text, max_values).0
}

/// [`parse_first`] as [`parse_with_repeats`] reads it.
pub fn parse_first_with_repeats(text: &str, report: &mut Report) -> Result<Node> {
    let mut loader = DocumentReader::new(text, Span::NONE, true);
    loader.repeats = Some(report);
    loader.first_document()
}

/// The result of [`parse_first`], and how many values were read or added by aliases, even if it
/// fails.
pub fn parse_first_counted(
    version: Version,
    text: &str,
    max_values: usize,
) -> (Result<Node>, usize) {
    let mut loader = DocumentReader::new(text, Span::NONE, true);
    loader.version = version;
    loader.max_values = max_values;
    let document = loader.first_document();
    (document, loader.values + loader.budget.spent())
}

struct DocumentReader<'a> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    origin: Span,
    has_positions: bool,
    version: Version,
    /// The parser resolves aliases within a document; Go also lets them reach into earlier ones, by
    /// name.
    anchors_by_id: FxHashMap<usize, Node>,
    anchors_by_name: FxHashMap<String, Node>,
    budget: Budget,
    values: usize,
    max_values: usize,
    /// Where keys that are set again are reported, if reading goes on after one.
    repeats: Option<&'a mut Report>,
    /// The children of every open collection, so that each collection is allocated once, at its
    /// final size.
    items: Vec<Node>,
    entries: Vec<Entry>,
}

impl<'a> DocumentReader<'a> {
    fn new(text: &'a str, origin: Span, has_positions: bool) -> Self {
        let options = granit_parser::options! {
            block_scalar_eof_without_line_feed: true,
            block_scalar_indent_at_least_one: true,
            bom_inside_document_as_content: true,
            emit_anchor_events: true,
            emit_unresolved_aliases: true,
        };
        Self {
            text,
            parser: Parser::new_from_str_with_options(text, options),
            origin,
            has_positions,
            version: Version::Usual,
            anchors_by_id: FxHashMap::default(),
            anchors_by_name: FxHashMap::default(),
            budget: Budget::default(),
            values: 0,
            max_values: usize::MAX,
            repeats: None,
            items: Vec::new(),
            entries: Vec::new(),
        }
    }

    fn first_document(&mut self) -> Result<Node> {
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, _) => return Ok(Node::null()),
                (event, span) if event.is_node() => return self.node(event, span, 0),
                _ => {}
            }
        }
    }

    fn documents(mut self) -> Result<Vec<Node>> {
        if let Some(offset) = self.text.find('\0') {
            let error =
                Code::YamlSyntax.at(self.span(offset..offset), "the text holds a NUL character");
            return Err(error.help("save the file as UTF-8"));
        }
        let mut documents = Vec::new();
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, _) => return Ok(documents),
                (event, span) if event.is_node() => {
                    let document = self.node(event, span, 0)?;
                    if !document.is_null() {
                        documents.push(document);
                    }
                }
                _ => {}
            }
        }
    }

    fn span(&self, range: std::ops::Range<usize>) -> Span {
        if self.has_positions {
            self.origin.with_range(range)
        } else {
            self.origin
        }
    }

    #[inline]
    fn next(&mut self) -> Result<(Event<'a>, Span)> {
        let offset = |marker: &Marker| marker.byte_offset().unwrap_or(0);
        match self.parser.next_event() {
            Some(Ok((event, span))) => {
                Ok((event, self.span(offset(&span.start)..offset(&span.end))))
            }
            Some(Err(error)) => {
                Err(self.syntax_error(offset(error.marker()), error.kind(), error.info()))
            }
            None => Err(Code::YamlSyntax.at(self.origin, "the text ends too early")),
        }
    }

    #[cold]
    fn syntax_error(&self, offset: usize, kind: &ErrorKind, message: String) -> Diagnostic {
        let span = self.span(offset..offset + 1);
        if matches!(kind, ErrorKind::RecursionLimitExceeded) {
            return too_deep(span);
        }
        let (before, after) = self.text.split_at(self.text.floor_char_boundary(offset));
        let line_start = before.rsplit('\n').next().unwrap_or_default();
        let line_end = after.lines().next().unwrap_or_default();
        let line = format!("{line_start}{line_end}");
        if line.contains(": {{") || line.trim_start_matches([' ', '-']).starts_with("{{") {
            return unquoted_template(span);
        }
        let error = Code::YamlSyntax.at(span, format!("invalid YAML: {message}"));
        if line.trim_start_matches(' ').starts_with('\t') {
            error.help("indent with spaces, not tabs")
        } else if after.starts_with('-') && line.contains('[') {
            error.help("put quotes around a lone `-` in brackets")
        } else if after.starts_with('#') {
            error.help("put a space before `#`")
        } else {
            error
        }
    }

    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<Node> {
        if depth > MAX_DEPTH {
            return Err(too_deep(span));
        }
        self.values += 1;
        if self.values > self.max_values {
            let message = format!("this file has more than {} values", self.max_values);
            return Err(Code::LimitExceeded.at(span, message).help("split it"));
        }
        // The name of an anchor follows the event that it is set on.
        let anchor = if event.anchor_id().is_some() {
            Some(self.next()?.0)
        } else {
            None
        };
        let is_old = self.version == Version::Kubernetes;
        let mut node = match event {
            Event::Scalar {
                style, tag: None, ..
            } if style.is_omitted() => Node::default().at(span),
            Event::Scalar {
                value,
                style,
                tag: None,
                ..
            } => Node::scalar(untagged_kind(&value, style), value, span),
            Event::Scalar {
                value,
                tag: Some(tag),
                ..
            } => tagged(&value, &tag, span, self.version)?,
            Event::SequenceStart { style, .. } => self.list(span, style, depth)?,
            Event::MappingStart { style, .. } if is_old => self.old_mapping(span, style, depth)?,
            Event::MappingStart { style, .. } => self.mapping(span, style, depth)?,
            alias => self.alias(&alias, span, depth)?,
        };
        if is_old {
            node = version::retyped(node);
        }
        if let Some(Event::Anchor {
            anchor_id, name, ..
        }) = anchor
        {
            self.anchors_by_id.insert(anchor_id, node.clone());
            self.anchors_by_name.insert(name.into_owned(), node.clone());
        }
        Ok(node)
    }

    fn alias(&mut self, event: &Event, span: Span, depth: usize) -> Result<Node> {
        let target = match event {
            Event::Alias { anchor_id, .. } => self.anchors_by_id.get(anchor_id),
            Event::UnresolvedAlias { name, .. } => self.anchors_by_name.get(name.as_ref()),
            _ => None,
        };
        let target = target.ok_or_else(|| {
            let error = Code::YamlSyntax.at(span, "no finished anchor stands before this alias");
            error.help("put quotes around a value that starts with `*`")
        })?;
        self.budget
            .charge(target, depth)
            .map_err(|error| error.or_at(span))?;
        Ok(target.clone().at(span))
    }

    /// The whole of a collection. The parser ends a block at the next token, which may be many
    /// comments later.
    fn extent(start: Span, style: StructureStyle, last_child: Option<Span>, end: Span) -> Span {
        let end = if style == StructureStyle::Flow {
            end
        } else {
            last_child.unwrap_or(start)
        };
        start.with_range(start.range().start..end.range().end.max(start.range().start))
    }

    fn list(&mut self, start: Span, style: StructureStyle, depth: usize) -> Result<Node> {
        let first = self.items.len();
        loop {
            let (event, span) = self.next()?;
            if matches!(event, Event::SequenceEnd { .. }) {
                let last = self.items[first..].last().map(|item| item.span);
                let span = Self::extent(start, style, last, span);
                return Ok(Node::list(self.items.drain(first..)).at(span));
            }
            let item = self.node(event, span, depth + 1)?;
            self.items.push(item);
        }
    }

    fn mapping(&mut self, start: Span, style: StructureStyle, depth: usize) -> Result<Node> {
        let first = self.entries.len();
        let mut merges = Vec::new();
        let mut last = None;
        let end = loop {
            let (event, key_span) = self.next()?;
            let mut is_plain = false;
            let key = match event {
                Event::MappingEnd { .. } => break key_span,
                Event::Scalar {
                    value,
                    style,
                    anchor_id: 0,
                    ..
                } => {
                    is_plain = style.is_plain();
                    value.into()
                }
                event => self.unusual_key(event, key_span, depth)?.text().into(),
            };
            let (event, span) = self.next()?;
            let value = self.node(event, span, depth + 1)?;
            last = Some(value.span);
            let entry = Entry {
                key,
                key_span,
                value,
            };
            if is_plain && entry.key == "<<" {
                merges.push(entry);
            } else {
                self.entries.push(entry);
            }
        };
        if let Some(report) = &mut self.repeats {
            let all = self.entries.split_off(first);
            report_repeats(&all, report);
            self.entries.extend(version::last_of_each(all.into_iter()));
        }
        if let Some(repeated) = repeated_key(&self.entries[first..]).or(merges.get(1)) {
            return Err(set_twice(repeated));
        }
        if let Some(merge) = merges.first() {
            self.merge(merge, first)?;
        }
        Ok(Node::map(self.entries.drain(first..)).at(Self::extent(start, style, last, end)))
    }

    /// A mapping for [`Version::Kubernetes`], where keys have types until they go into JSON. A key
    /// may be set again, also by `<<`, and its last value counts.
    fn old_mapping(&mut self, start: Span, style: StructureStyle, depth: usize) -> Result<Node> {
        let (mut entries, mut last) = (Vec::new(), None);
        let end = loop {
            let (event, key_span) = self.next()?;
            if matches!(event, Event::MappingEnd { .. }) {
                break key_span;
            }
            let key = self.unusual_key(event, key_span, depth)?;
            if key.is_null() || (key.kind() == Kind::Int && key.as_i64().is_none()) {
                let error = Code::YamlSyntax.at(key_span, "a key that JSON cannot have");
                return Err(error.help("put quotes around it"));
            }
            let (event, span) = self.next()?;
            let value = self.node(event, span, depth + 1)?;
            last = Some(value.span);
            let entry = Entry {
                key: version::json_text(&key),
                key_span,
                value,
            };
            if key.kind() == Kind::Plain && entry.key == "<<" {
                let first = self.entries.len();
                self.merge(&entry, first)?;
                entries.extend(self.entries.drain(first..));
            } else {
                entries.push(entry);
            }
        };
        let entries = version::last_of_each(entries.into_iter());
        Ok(Node::map(entries).at(Self::extent(start, style, last, end)))
    }

    /// A key that is an alias, has an anchor, or is no scalar at all.
    fn unusual_key(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<Node> {
        match self.node(event, span, depth + 1)? {
            key if key.is_map() => Err(unquoted_template(span)),
            key if key.is_list() => Err(Code::YamlSyntax.at(span, "a list cannot be a key")),
            key => Ok(key),
        }
    }

    /// Applies `<<`: the mapping's own keys win, then those of the earlier mapping.
    fn merge(&mut self, merge: &Entry, first: usize) -> Result<()> {
        let mut present: FxHashSet<_> = self.entries[first..]
            .iter()
            .map(|entry| entry.key.clone())
            .collect();
        let bases = if merge.value.is_list() {
            merge.value.items()
        } else {
            std::slice::from_ref(&merge.value)
        };
        for base in bases {
            if !base.is_map() {
                return Err(Code::YamlSyntax
                    .at(merge.key_span, "`<<` takes a mapping or a list of mappings"));
            }
            for entry in base.entries() {
                if present.insert(entry.key.clone()) {
                    self.entries.push(entry.clone());
                }
            }
        }
        Ok(())
    }
}

fn untagged_kind(text: &str, style: ScalarStyle) -> Kind {
    match style {
        ScalarStyle::Plain { .. } => scalar::classify(text),
        ScalarStyle::Folded { .. } => Kind::Folded,
        _ => Kind::Quoted,
    }
}

fn tagged(text: &str, tag: &Tag, span: Span, version: Version) -> Result<Node> {
    let name = tag.suffix_in_namespace("tag:yaml.org,2002:");
    let mismatch = || {
        Code::YamlSyntax.at(
            span,
            format!("the value is not a valid `{}`", tag.original()),
        )
    };
    let kind = match (name.as_deref(), scalar::classify(text)) {
        (Some("str"), _) => Kind::Quoted,
        (Some("binary"), _) => {
            let decoded = decode_base64(text)
                .ok_or_else(|| mismatch().help("it must be base64 of UTF-8 text"))?;
            return Ok(Node::scalar(Kind::Quoted, decoded, span));
        }
        (Some("bool"), Kind::Plain)
            if version == Version::Kubernetes && scalar::old_boolean(text).is_some() =>
        {
            Kind::Plain
        }
        (Some("null"), kind @ Kind::Null)
        | (Some("bool"), kind @ Kind::Bool)
        | (Some("int" | "float"), kind @ Kind::Int)
        | (Some("float"), kind @ Kind::Float)
        | (Some("timestamp"), kind @ Kind::Timestamp) => kind,
        (Some("null" | "bool" | "int" | "float" | "timestamp"), _) => return Err(mismatch()),
        _ => Kind::Tagged,
    };
    Ok(Node::scalar(kind, text, span))
}

fn decode_base64(text: &str) -> Option<String> {
    let digits: String = text.split_whitespace().collect();
    let bytes = base64::prelude::BASE64_STANDARD.decode(digits).ok()?;
    String::from_utf8(bytes).ok()
}

fn repeated_key(entries: &[Entry]) -> Option<&Entry> {
    // Most mappings are so small that comparing every pair is quicker than a set.
    if entries.len() > 16 {
        let mut seen = FxHashSet::with_capacity_and_hasher(entries.len(), Default::default());
        return entries.iter().find(|entry| !seen.insert(&entry.key));
    }
    for (index, entry) in entries.iter().enumerate() {
        if entries[..index].iter().any(|other| other.key == entry.key) {
            return Some(entry);
        }
    }
    None
}

fn report_repeats(entries: &[Entry], report: &mut Report) {
    let mut values = FxHashMap::default();
    for entry in entries {
        match values.insert(&entry.key, &entry.value) {
            Some(earlier) if *earlier == entry.value => {
                let warning =
                    Code::RepeatedKey.at(entry.key_span, "this key repeats an earlier line");
                report.push(warning.help("remove one, as strict readers refuse it"));
            }
            Some(_) => report.push(set_twice(entry)),
            None => {}
        }
    }
}

fn set_twice(entry: &Entry) -> Diagnostic {
    // Without its blank, `{password:x}` is all key, and must not be shown.
    let key = if entry.key.contains([':', '=']) {
        "this key".into()
    } else {
        format!("`{}`", entry.key)
    };
    let error = Code::DuplicateKey.at(entry.key_span, format!("{key} is set twice"));
    error.help("remove one; if this starts another object, put a `---` line before it")
}

fn unquoted_template(span: Span) -> Diagnostic {
    Code::UnquotedTemplate
        .at(span, "YAML reads an unquoted `{{ ... }}` as a mapping")
        .help(
            "put the whole value in quotes: '{{ ... }}'; for loops and conditions, use \
             `object-templates-raw`",
        )
}
