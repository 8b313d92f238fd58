//! Reading the output of a run as YAML, and from there as JSON.

use std::ops::Range;

use super::limits::MAX_ITEMS;
use super::note::{Concern, Note};
use super::output::{Output, Piece};
use super::time::{RFC_3339, Time};
use crate::api::ocm::api::RAW_TEMPLATES;
use crate::api::secret;
use crate::diagnostic::{Code, overlaps};
use crate::yaml::{self, Entry, Kind, Node, Text, Version};

/// What is wrong with a text, and where.
struct Flaw {
    offset: usize,
    message: String,
}

impl Flaw {
    fn new(offset: usize, message: &str) -> Self {
        Self {
            offset,
            message: message.into(),
        }
    }
}

/// The first document of the output, with its secrets marked.
pub fn read(output: &Output, version: Version) -> Result<Node, Note> {
    let secrets = output.secret_ranges();
    let node = document(&output.bytes, &secrets, version).map_err(|flaw| {
        let message = if secrets.is_empty() {
            format!("the result is not valid YAML: {}", flaw.message)
        } else {
            "the result is not valid YAML".into()
        };
        blame(output, flaw.offset, message)
    })?;
    let raw = &node["spec"][RAW_TEMPLATES];
    if raw.is_secret()
        && let Some(shown) = raw_templates_without(&secrets, &output.bytes, version)
    {
        return Ok(node.with_path(
            &["spec", RAW_TEMPLATES],
            raw.clone().into_partly_secret(&shown),
        ));
    }
    Ok(node)
}

/// The output's `object-templates-raw` with a placeholder for each secret that the hub has printed
/// into it. The rest of that text can then be shown.
fn raw_templates_without(secrets: &[Range<usize>], bytes: &[u8], version: Version) -> Option<Text> {
    let (mut shown, mut at) = (Vec::new(), 0);
    for secret in secrets {
        shown.extend([&bytes[at..secret.start], secret::PLACEHOLDER.as_bytes()].concat());
        at = secret.end;
    }
    shown.extend(&bytes[at..]);
    let node = document(&shown, &[], version).ok()?;
    Some(node["spec"][RAW_TEMPLATES].non_empty()?.text().into())
}

/// The same for text that no secret went into.
pub fn read_text(text: &[u8]) -> Option<Node> {
    document(text, &[], Version::Usual).ok()
}

fn document(bytes: &[u8], secrets: &[Range<usize>], version: Version) -> Result<Node, Flaw> {
    let text =
        str::from_utf8(bytes).map_err(|error| Flaw::new(error.valid_up_to(), "it is not UTF-8"))?;
    if let Some(offset) = bytes
        .iter()
        .position(|byte| byte.is_ascii_control() && !b"\t\n\r".contains(byte))
    {
        return Err(Flaw::new(offset, "it has a control character"));
    }
    let node = yaml::parse_first(version, text, MAX_ITEMS).map_err(|error| Flaw {
        offset: error.span.range().start,
        message: match error.code {
            Code::UnquotedTemplate => "braces that are not in quotes are read as a mapping".into(),
            _ => error.message.trim_start_matches("invalid YAML: ").into(),
        },
    })?;
    let mut flaw = None;
    let node = as_json(&node, text, secrets, version, &mut flaw).unwrap_or(node);
    flaw.map_or(Ok(node), Err)
}

/// Whether a key of a mapping that was read from `text` is a string.
pub fn is_text_key(entry: &Entry, text: &str) -> bool {
    let is_plain = text.get(entry.key_span.range()) == Some(entry.key.as_str())
        && !text[..entry.key_span.range().start].ends_with(['"', '\'']);
    !is_plain || matches!(yaml::classify(&entry.key), Kind::Plain)
}

/// `None` if the node stays as it is.
fn as_json(
    node: &Node,
    text: &str,
    secrets: &[Range<usize>],
    version: Version,
    flaw: &mut Option<Flaw>,
) -> Option<Node> {
    let at = node.span.range();
    if let Some(entry) = node
        .entries()
        .iter()
        .find(|entry| version == Version::Usual && !is_text_key(entry, text))
    {
        *flaw = Some(Flaw::new(
            entry.key_span.range().start,
            "a key is not a string",
        ));
    }
    let changed = match node.kind() {
        Kind::Float if node.canonical().contains('n') => {
            *flaw = Some(Flaw::new(at.start, "a number is not finite"));
            None
        }
        Kind::Timestamp => time_as_go_prints(node.text()).map(Into::into),
        _ => node.map_children(|child| as_json(child, text, secrets, version, flaw)),
    };
    let is_secret = if node.is_map() || node.is_list() {
        node.entries()
            .iter()
            .any(|entry| overlaps(secrets, &entry.key_span.range()))
    } else {
        // An alias has its own place, and not that of the value that it repeats.
        let is_alias = text.as_bytes().get(at.start) == Some(&b'*');
        overlaps(secrets, &at) || (is_alias && !secrets.is_empty())
    };
    if is_secret {
        return Some(changed.unwrap_or_else(|| node.clone()).into_secret());
    }
    changed
}

/// Points at the value that most likely broke the text, or else at the text itself.
fn blame(output: &Output, offset: usize, message: String) -> Note {
    let bytes_of = |piece: &Piece| &output.bytes[piece.range.clone()];
    let line_start = |end: usize| {
        output.bytes[..end]
            .iter()
            .rposition(|&byte| byte == b'\n')
            .unwrap_or(0)
    };
    // A parser notices on the same line or on the next.
    let from = line_start(line_start(offset.min(output.bytes.len())));
    let reached = output
        .pieces
        .partition_point(|piece| piece.range.start <= offset);
    let near = output.pieces[..reached]
        .iter()
        .rev()
        .take_while(|piece| piece.range.end > from);
    for piece in near.filter(|piece| piece.is_value) {
        let value = bytes_of(piece);
        let help = if value.contains(&b'\n') {
            "this value has several lines: put it in a `|` block and end it with `| autoindent`"
        } else if value.contains(&b'\'') {
            "this value has an apostrophe, which ends the quotes: add `| replace \"'\" \"''\"`, or \
            `| toJson | toLiteral`"
        } else if piece.range.contains(&offset) {
            "put quotes around this value"
        } else {
            continue;
        };
        return Concern::Output.note(message, help).at(piece.origin.clone());
    }
    let at = match output.pieces[..reached].last() {
        Some(piece) if piece.is_value => piece.origin.clone(),
        Some(piece) => {
            let start = (piece.origin.start + offset - piece.range.start).min(piece.origin.end);
            start..start + 1
        }
        None => 0..0,
    };
    let help = "check the indentation and the quotes here, and what trim marks take away";
    Concern::Output.note(message, help).at(at)
}

/// An unquoted date or time of YAML, once Go has read it and written it as JSON.
pub fn time_as_go_prints(text: &str) -> Option<String> {
    Some(Time::from_yaml(text)?.format(RFC_3339))
}
