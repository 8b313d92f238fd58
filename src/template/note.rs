//! The errors and warnings of a run, and their places in the template.

use std::ops::Range;

use crate::api::kube::object::Identity;

/// How much text is kept on either side of a place, to tell it from similar ones.
const CONTEXT: usize = 400;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Concern {
    /// One action cannot be parsed.
    Syntax,
    /// Blocks and their `end`s do not pair up.
    Unbalanced,
    /// This variable is read where it is not declared.
    Undeclared(String),
    /// It fails whenever it is reached, whatever the data.
    Mistake,
    /// It fails on this data.
    Failure,
    /// It takes more than a run may.
    Limit,
    /// The output cannot be read back.
    Output,
    /// Stripping quotes joins two lines, so that the output cannot be read back.
    JoinedLines,
    MissingValue,
    PlainSecret,
    /// The result is not of the type or form that was meant.
    Garbled,
    /// This text was printed, and would be another number if it stood unquoted.
    Number(String),
    /// It fails unless this object exists, which is not known.
    Needs(Box<Identity>),
}

impl Concern {
    pub fn is_syntax(&self) -> bool {
        matches!(self, Self::Syntax | Self::Unbalanced | Self::Undeclared(_))
    }
}

/// A mistake or a doubt. Its message has whatever comes from the user between backticks, so that
/// [`redact`] can take that out.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Note {
    pub concern: Concern,
    pub message: String,
    pub help: String,
    /// Whether the action may be meant for another program.
    pub(super) may_be_foreign: bool,
    pub(super) at: Range<usize>,
    pub place: Box<Place>,
}

/// A place in a template, told by the text around it. Offsets would be of no use to a caller: the
/// text has been written as YAML, rewritten, and perhaps been through the hub.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Place {
    /// The landmarks before it, the nearest first.
    pub before: Vec<u8>,
    /// The landmarks from its start on.
    pub after: Vec<u8>,
    /// What stands there, up to the end of the line.
    pub text: Vec<u8>,
}

/// Whether a byte survives quoting, folding and indenting.
pub fn is_landmark(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"{}()$.=_".contains(&byte)
}

impl Place {
    pub(super) fn new(text: &str, at: &Range<usize>) -> Self {
        let (before, after) = text.as_bytes().split_at(at.start.min(text.len()));
        let here = after.iter().take(at.len().min(CONTEXT));
        Self {
            before: landmarks(before.iter().rev()),
            after: landmarks(after.iter()),
            text: here.copied().take_while(|&byte| byte != b'\n').collect(),
        }
    }
}

fn landmarks<'a>(bytes: impl Iterator<Item = &'a u8>) -> Vec<u8> {
    let kept = bytes.copied().filter(|&byte| is_landmark(byte));
    kept.take(CONTEXT).collect()
}

impl Concern {
    pub fn note(self, message: impl Into<String>, help: impl Into<String>) -> Note {
        Note {
            concern: self,
            message: message.into(),
            help: help.into(),
            may_be_foreign: false,
            at: 0..0,
            place: Box::default(),
        }
    }
}

/// What to do about braces that are not meant for the controller.
const FOREIGN_BRACES: &str = "if the braces are meant for another program, write `{{ \"{{\" }}`, \
    or annotate the ConfigurationPolicy, not the Policy, with \
    `policy.open-cluster-management.io/disable-templates: \"true\"`";

impl Note {
    /// The same for an action that may be meant for another program.
    pub(super) fn or_foreign(mut self) -> Self {
        self.help += &format!("; {FOREIGN_BRACES}");
        self.may_be_foreign = true;
        self
    }

    pub(super) fn at(self, at: Range<usize>) -> Self {
        Self { at, ..self }
    }
}

/// A user's text, for a message.
pub(super) fn quoted(text: impl AsRef<[u8]>) -> String {
    let text = String::from_utf8_lossy(text.as_ref());
    let shown = &text[..text.floor_char_boundary(300)];
    let more = if shown.len() < text.len() { "..." } else { "" };
    format!("`{}{more}`", shown.replace('`', "'"))
}

/// A message without what it quotes.
pub fn redact(message: &str) -> String {
    let mut redacted = String::new();
    for (index, part) in message.split('`').enumerate() {
        redacted += if index % 2 == 0 {
            part
        } else {
            crate::api::secret::PLACEHOLDER
        };
    }
    redacted
}
