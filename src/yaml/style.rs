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
    // U+2028 and U+2029 are line breaks to YAML 1.1 but not to 1.2, so only an escape means the
    // same to both.
    matches!(c, ' '..='~' | '\u{A0}'..='\u{FFFD}')
        && !matches!(c, '\u{FEFF}' | '\u{2028}' | '\u{2029}')
}

/// Bits that say what a byte can mean, so that one pass over a string settles most questions about
/// it.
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
    let mut classes = 0;
    for &byte in bytes {
        classes |= CLASSES[usize::from(byte)];
    }
    let needs_escape = |c| !is_printable(c) && c != '\n' && c != '\t';
    if classes & UNUSUAL != 0 && text.chars().any(needs_escape) {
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
    out.push('"');
    for c in text.chars() {
        if is_printable(c) && c != '"' && c != '\\' {
            out.push(c);
        } else if let Some(letter) = escape_letter(c) {
            out.extend(['\\', letter]);
        } else {
            // Writing to a String cannot fail.
            let _ = match u32::from(c) {
                code @ ..=0xFF => write!(out, "\\x{code:02X}"),
                code @ ..=0xFFFF => write!(out, "\\u{code:04X}"),
                code => write!(out, "\\U{code:08X}"),
            };
        }
    }
    out.push('"');
}

/// What follows the backslash, for the characters that have a short escape.
fn escape_letter(c: char) -> Option<char> {
    Some(match c {
        '\0' => '0',
        '\x07' => 'a',
        '\x08' => 'b',
        '\t' => 't',
        '\n' => 'n',
        '\x0B' => 'v',
        '\x0C' => 'f',
        '\r' => 'r',
        '\x1B' => 'e',
        '"' | '\\' => c,
        '\u{85}' => 'N',
        '\u{2028}' => 'L',
        '\u{2029}' => 'P',
        _ => return None,
    })
}
