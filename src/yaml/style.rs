//! Which quotes a string needs, and how it is escaped in them.

use std::fmt::Write;

use super::scalar;

/// Whether a string is written in any style but plain.
pub fn needs_quotes(text: &str) -> bool {
    style(text) != Style::Plain
}

#[derive(PartialEq)]
pub(super) enum Style {
    Plain,
    Single,
    Double,
    Literal,
}

fn is_printable(c: char) -> bool {
    // U+2028 and U+2029 are line breaks to YAML 1.1 but not to 1.2, so only an escape means the same to both.
    matches!(c, ' '..='~' | '\u{A0}'..='\u{FFFD}')
        && !matches!(c, '\u{FEFF}' | '\u{2028}' | '\u{2029}')
}

/// Bits that say what a byte can mean, so that one pass over a string settles most questions about it.
const UNUSUAL: u8 = 1;
const BREAK_OR_TAB: u8 = 2;
const SEPARATOR: u8 = 4;
const INDICATOR: u8 = 8;
const CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'\n' | b'\t' => BREAK_OR_TAB,
            ..b' ' | 0x7F.. => UNUSUAL,
            b' ' => SEPARATOR | INDICATOR,
            b':' => SEPARATOR,
            b'#' | b',' | b'[' | b']' | b'{' | b'}' | b'&' | b'*' | b'!' | b'|' | b'>' => INDICATOR,
            b'\'' | b'"' | b'%' | b'@' | b'`' => INDICATOR,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

pub(super) fn style(text: &str) -> Style {
    let bytes = text.as_bytes();
    let classes = bytes
        .iter()
        .fold(0, |classes, &byte| classes | CLASSES[usize::from(byte)]);
    if classes & UNUSUAL != 0
        && text
            .chars()
            .any(|c| !is_printable(c) && c != '\n' && c != '\t')
    {
        return Style::Double;
    }
    if classes & BREAK_OR_TAB != 0 {
        let fits_block = text.contains('\n')
            && !text.trim_matches('\n').is_empty()
            && !text.ends_with(' ')
            && !text.contains(" \n");
        return if fits_block {
            Style::Literal
        } else {
            Style::Double
        };
    }
    if scalar::is_ambiguous(text) {
        return Style::Double;
    }
    let starts_with_syntax = CLASSES[usize::from(bytes[0])] & INDICATOR != 0
        || matches!(
            bytes,
            [b'-' | b'?']
                | [b'-' | b'?', b' ', ..]
                | [b'-', b'-', b'-', ..]
                | [b'.', b'.', b'.', ..]
        );
    let holds_syntax = classes & SEPARATOR != 0
        && (text.ends_with([' ', ':']) || text.contains(": ") || text.contains(" #"));
    if starts_with_syntax || holds_syntax {
        Style::Single
    } else {
        Style::Plain
    }
}

pub(super) fn double_quoted(text: &str, out: &mut String) {
    const ESCAPED: &str = "\0\x07\x08\t\n\x0B\x0C\r\x1B\"\\\u{85}\u{2028}\u{2029}";
    const LETTERS: &str = "0abtnvfre\"\\NLP";
    out.push('"');
    for c in text.chars() {
        if is_printable(c) && c != '"' && c != '\\' {
            out.push(c);
            continue;
        }
        // Writing to a String cannot fail.
        let _ = match (
            ESCAPED
                .chars()
                .zip(LETTERS.chars())
                .find(|(escaped, _)| *escaped == c),
            u32::from(c),
        ) {
            (Some((_, letter)), _) => write!(out, "\\{letter}"),
            (None, code @ ..=0xFF) => write!(out, "\\x{code:02X}"),
            (None, code @ ..=0xFFFF) => write!(out, "\\u{code:04X}"),
            (None, code) => write!(out, "\\U{code:08X}"),
        };
    }
    out.push('"');
}
