//! What the controllers do to a template's text before they parse it.

use std::ops::Range;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::{Captures, Regex};

use super::dialect::{Dialect, HOLE};
use super::note::{Concern, Note, Place};
use crate::api::secret::STAND_IN_PREFIX;
use crate::yaml::Node;

/// What an encrypted value starts with.
pub const ENCRYPTED: &str = "$ocm_encrypted:";

/// Go's `\s`.
const SPACE: &str = r"[\t\n\f\r ]";

fn pattern(text: &str) -> Regex {
    Regex::new(&text.replace(r"\s", SPACE)).expect("the pattern is valid")
}

/// The patterns for one pair of delimiters.
struct Patterns {
    /// A value whose quotes are stripped: the opening quote, the actions, the space after them and
    /// the closing quote.
    stripped: Regex,
    /// An item of a list that looks as if its quotes would be.
    quoted_item: Regex,
    /// The spaces before an action, and all from there to its `autoindent`.
    autoindented: Regex,
}

impl Patterns {
    fn new(dialect: Dialect) -> Self {
        let (open, close) = (
            regex::escape(dialect.opening()),
            regex::escape(dialect.closing()),
        );
        let typed = r"\|\s*(?:toInt|toBool|toLiteral)";
        let structured = r"\|\s*(?:toInt|toBool|to(?:Raw)?(?:Json|JSON)\s*\|\s*toLiteral)";
        let actions = format!("{open}.*(?:{typed}|copyConfigMapData|copySecretData).*{close}");
        Self {
            stripped: pattern(&format!(r":\s+(?:[|>]-?\s+)?(')?\s*({actions})(\s*)(')?")),
            quoted_item: pattern(&format!(
                r"(?m)^[ -]*- '({open}[^{{}}\n]*{structured} *-?{close})'$"
            )),
            autoindented: pattern(&format!(r#"( *)['"]?{open}.*?(\| *autoindent) *-?{close}"#)),
        }
    }

    fn of(dialect: Dialect) -> &'static Self {
        static HUB: LazyLock<Patterns> = LazyLock::new(|| Patterns::new(Dialect::Hub));
        static MANAGED: LazyLock<Patterns> = LazyLock::new(|| Patterns::new(Dialect::Managed));
        if dialect == Dialect::Hub {
            &HUB
        } else {
            &MANAGED
        }
    }
}

/// The text as it is parsed, and what is wrong with the way in which that comes about.
pub fn rewrite(text: String, dialect: Dialect) -> (String, Vec<Note>) {
    let mut notes = Vec::new();
    let mut text = text;
    if [
        "toInt",
        "toBool",
        "toLiteral",
        "copyConfigMapData",
        "copySecretData",
    ]
    .iter()
    .any(|word| text.contains(word))
    {
        text = strip_quotes(&text, dialect, &mut notes);
        for found in Patterns::of(dialect).quoted_item.captures_iter(&text) {
            let message = "the quotes stay on an item of a list, so this gives a string";
            let help = "make the whole list in one action, with `list ... | toJson | toLiteral`";
            notes.push(Concern::Garbled.note(message, help).at(range(&found, 1)));
        }
    }
    notes.truncate(100);
    for note in &mut notes {
        *note.place = Place::new(&text, &note.at);
    }
    if text.contains("autoindent") {
        text = replace_autoindent(&text, dialect);
    }
    (text, notes)
}

fn range(found: &Captures, group: usize) -> Range<usize> {
    found.get(group).map_or(0..0, |part| part.range())
}

fn strip_quotes(text: &str, dialect: Dialect, notes: &mut Vec<Note>) -> String {
    let (mut out, mut copied) = (String::new(), 0);
    for found in Patterns::of(dialect).stripped.captures_iter(text) {
        out.extend([&text[copied..range(&found, 0).start], ": "]);
        let at = out.len()..out.len() + found[2].len();
        out += &found[2];
        copied = range(&found, 0).end;
        let next = text[copied..].lines().next().unwrap_or_default();
        let (is_opened, is_closed) = (found.get(1).is_some(), found.get(4).is_some());
        if !is_closed
            && found[3].contains('\n')
            && !next.is_empty()
            && !next.starts_with(['{', '#'])
        {
            let message = "the controller strips the line break after this value, which joins the \
                next line to it";
            let help = "put single quotes around the value; they are stripped in its place";
            notes.push(Concern::JoinedLines.note(message, help).at(at));
        } else if is_opened && !is_closed && next.ends_with('\'') {
            let message = "only the opening quote is stripped here, so the result ends in a quote";
            let help = "drop `toInt`, `toBool` or `toLiteral` from a value that is to be a string";
            notes.push(Concern::Garbled.note(message, help).at(at));
        }
    }
    out + &text[copied..]
}

fn replace_autoindent(text: &str, dialect: Dialect) -> String {
    let replaced = Patterns::of(dialect)
        .autoindented
        .replace_all(text, |found: &Captures| {
            let width = found[1].len() as i64 - if dialect == Dialect::Hub { 8 } else { 0 };
            let (whole, call) = (range(found, 0), range(found, 2));
            format!(
                "{}| indent {width}{}",
                &text[whole.start..call.start],
                &text[call.end..whole.end]
            )
        });
    replaced.into()
}

/// Whether this `objectDefinition` makes the hub encrypt, in it and in those after it.
pub fn switches_encryption_on(definition: &Node) -> bool {
    static SWITCH: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"\{\{hub-? *(?:fromSecret|copySecretData) +.*hub\}\}|\{\{hub.*\| *protect *-?hub\}\}",
        )
    });
    let mentions = |node: &Node| {
        ["Secret", "protect"]
            .iter()
            .any(|word| node.text().contains(word))
    };
    definition.any(&mentions)
        && SWITCH.is_match(&serde_json::to_string(definition).unwrap_or_default())
}

/// The text with the plain text of each value that this program's hub has encrypted.
pub fn decrypt(text: &str) -> String {
    let mut parts = text.split(ENCRYPTED);
    let mut out = String::from(parts.next().unwrap_or_default());
    for part in parts {
        // An opaque value has its stand-in in place of the cipher text.
        if part.starts_with(STAND_IN_PREFIX) {
            out += part;
            continue;
        }
        let rest =
            part.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "+/=".contains(c));
        let plain = BASE64_STANDARD
            .decode(&part[..part.len() - rest.len()])
            .ok();
        match plain.and_then(|bytes| String::from_utf8(bytes).ok()) {
            Some(plain) => out += &plain.replace('\n', "\\n"),
            None => out += HOLE,
        }
        out += rest;
    }
    out
}
