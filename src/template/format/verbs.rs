//! What each verb of `printf` makes of each type.

use super::{hex, plain, write_collection};
use crate::template::limits::MAX_BYTES;
use crate::template::steps;
use crate::template::value::{Data, Type, Value};

#[derive(Default)]
pub struct Directive {
    pub verb: char,
    pub width: usize,
    pub precision: Option<usize>,
    pub is_alternate: bool,
    pub has_plus: bool,
    pub has_space: bool,
    pub pads_right: bool,
    pub pads_with_zeros: bool,
}

#[derive(Default)]
pub struct Writer {
    pub has_mismatch: bool,
    /// Whether Go might print something else.
    pub is_unsure: bool,
}

impl Writer {
    /// A value as Go's complaints show it.
    pub fn typed(value: &Value) -> Vec<u8> {
        if value.is_nil() {
            return plain(value);
        }
        [value.type_of().go_name().as_bytes(), b"=", &plain(value)].concat()
    }

    pub fn argument(&mut self, directive: &Directive, value: &Value, out: &mut Vec<u8>) {
        self.is_unsure |= value.type_of() == Type::Context || directive.verb == 'p';
        match directive.verb {
            'T' => directive.pad(value.type_of().go_name().as_bytes(), out),
            'v' if directive.is_alternate => out.extend(self.go_syntax(value).as_bytes()),
            'v' => self.value(directive, value, out),
            _ if value.is_nil() => self.mismatch(directive, value, out),
            _ => self.value(directive, value, out),
        }
    }

    fn mismatch(&mut self, directive: &Directive, value: &Value, out: &mut Vec<u8>) {
        self.has_mismatch = true;
        out.extend(format!("%!{}(", directive.verb).as_bytes());
        if value.is_nil() {
            out.extend(b"<nil>");
        } else {
            out.extend(format!("{}=", value.type_of().go_name()).as_bytes());
            self.value(
                &Directive {
                    verb: 'v',
                    ..*directive
                },
                value,
                out,
            );
        }
        out.push(b')');
    }

    fn value(&mut self, directive: &Directive, value: &Value, out: &mut Vec<u8>) {
        // A width counts for each item of a list. The caller refuses what has grown too long.
        if out.len() > MAX_BYTES {
            return;
        }
        steps::count_items(4);
        let has_own_text = matches!(
            value.type_of(),
            Type::Time | Type::Version | Type::Duration | Type::Month
        );
        let written = match (&value.data, directive.verb) {
            (Data::List(_) | Data::Map(_), _) => {
                return write_collection(value, out, &mut |item, out| {
                    self.value(directive, item, out)
                });
            }
            (Data::Missing | Data::Nil, _) | (Data::Bool(_), 't' | 'v') => {
                return directive.pad(&plain(value), out);
            }
            (Data::String(bytes), _) => directive.string(bytes),
            (_, 'v' | 's' | 'q' | 'x' | 'X') if has_own_text => directive.string(&plain(value)),
            (Data::Int(number, _), _) => directive.integer(*number),
            (Data::Float(number), _) => self.float(directive, *number),
            _ => {
                self.is_unsure |= has_own_text;
                None
            }
        };
        match written {
            Some(bytes) => directive.pad(&bytes, out),
            None => self.mismatch(directive, value, out),
        }
    }

    fn float(&mut self, directive: &Directive, number: f64) -> Option<Vec<u8>> {
        let (size, precision) = (number.abs(), directive.precision.unwrap_or(6));
        self.is_unsure |= !number.is_finite() || directive.is_alternate || precision > 1000;
        let precision = precision.min(1000);
        // The time grows with the digits before the point and after it.
        steps::count_steps(2 + precision + size.log10().clamp(0.0, 309.0) as usize);
        let digits = match directive.verb.to_ascii_lowercase() {
            'f' => format!("{size:.precision$}"),
            'e' => exponential(size, precision).0,
            'v' | 'g' if directive.precision.is_none() => super::float(size),
            'v' | 'g' => {
                let (text, exponent) = exponential(size, precision.max(1) - 1);
                let rounded: f64 = text.parse().unwrap_or(size);
                if (-4..precision.max(1) as i32).contains(&exponent) {
                    rounded.to_string()
                } else {
                    let scientific = format!("{rounded:e}");
                    format!(
                        "{}e{exponent:+03}",
                        scientific.split('e').next().unwrap_or_default()
                    )
                }
            }
            other => {
                self.is_unsure |= matches!(other, 'b' | 'x');
                return None;
            }
        };
        let digits = if directive.verb.is_uppercase() {
            digits.to_uppercase()
        } else {
            digits
        };
        Some(directive.signed(number.is_sign_negative(), "", &digits, true))
    }

    fn go_syntax(&mut self, value: &Value) -> String {
        let name = value.type_of().go_name();
        let mut inner = |item: &Value| {
            let text = if item.is_nil() {
                "interface {}(nil)".into()
            } else {
                self.go_syntax(item)
            };
            steps::count_bytes(text.len());
            text
        };
        match &value.data {
            Data::String(bytes) => go_quoted(bytes, '"'),
            Data::List(list) if !list.is_nil => {
                format!(
                    "{name}{{{}}}",
                    Vec::from_iter(list.items().iter().map(inner)).join(", ")
                )
            }
            Data::Map(map) if !map.is_nil => {
                let entries = map.entries().into_iter();
                let entries =
                    entries.map(|(key, item)| format!("{}:{}", go_quoted(&key, '"'), inner(&item)));
                format!("{name}{{{}}}", Vec::from_iter(entries).join(", "))
            }
            Data::List(_) | Data::Map(_) => format!("{name}(nil)"),
            _ => {
                let is_simple = matches!(
                    value.type_of(),
                    Type::Any | Type::Bool | Type::Int | Type::Int64 | Type::Float
                );
                self.is_unsure |= !is_simple;
                String::from_utf8_lossy(&plain(value)).into()
            }
        }
    }
}

fn exponential(size: f64, precision: usize) -> (String, i32) {
    let text = format!("{size:.precision$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    let exponent: i32 = exponent.parse().unwrap_or(0);
    (format!("{digits}e{exponent:+03}"), exponent)
}

impl Directive {
    fn pad(&self, text: &[u8], out: &mut Vec<u8>) {
        if self.width == 0 {
            return out.extend_from_slice(text);
        }
        let lacking = self
            .width
            .saturating_sub(String::from_utf8_lossy(text).chars().count());
        let filler = if self.pads_with_zeros && !self.pads_right {
            b'0'
        } else {
            b' '
        };
        let padding = vec![filler; lacking];
        out.extend(
            if self.pads_right {
                [text, &padding]
            } else {
                [&padding, text]
            }
            .concat(),
        );
    }

    fn string(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        steps::count_bytes(bytes.len());
        let most = self.precision.unwrap_or(usize::MAX);
        let cut = match str::from_utf8(bytes) {
            Ok(text) if !matches!(self.verb, 'x' | 'X') && most < bytes.len() => text
                .char_indices()
                .nth(most)
                .map_or(bytes.len(), |(at, _)| at),
            _ => most.min(bytes.len()),
        };
        let kept = &bytes[..cut];
        if self.width > 0 || self.precision.is_some() || matches!(self.verb, 'x' | 'X') {
            steps::count_items(kept.len());
        }
        Some(match self.verb {
            's' | 'v' => kept.into(),
            'q' => go_quoted(kept, '"').into(),
            'x' => hex(kept).into(),
            'X' => hex(kept).to_uppercase().into(),
            _ => return None,
        })
    }

    fn integer(&self, number: i64) -> Option<Vec<u8>> {
        let size = number.unsigned_abs();
        let character = u32::try_from(number).ok().and_then(char::from_u32);
        let character = || character.unwrap_or(char::REPLACEMENT_CHARACTER).to_string();
        let (prefix, digits) = match self.verb {
            'd' | 'v' => ("", size.to_string()),
            'b' => ("0b", format!("{size:b}")),
            'o' => ("0", format!("{size:o}")),
            'x' => ("0x", format!("{size:x}")),
            'X' => ("0X", format!("{size:X}")),
            'c' => return Some(character().into()),
            'q' => return Some(go_quoted(character().as_bytes(), '\'').into()),
            'U' => return Some(format!("U+{number:04X}").into()),
            _ => return None,
        };
        let zeros = "0".repeat(self.precision.unwrap_or(0).saturating_sub(digits.len()));
        let prefix = if self.is_alternate { prefix } else { "" };
        Some(self.signed(
            number < 0,
            prefix,
            &(zeros + &digits),
            self.precision.is_none(),
        ))
    }

    /// A number with its sign, which goes before any zeros that fill the width.
    fn signed(&self, is_negative: bool, prefix: &str, digits: &str, takes_zeros: bool) -> Vec<u8> {
        let sign = match (
            is_negative,
            self.has_plus && self.verb != 'v',
            self.has_space,
        ) {
            (true, _, _) => "-",
            (_, true, _) => "+",
            (_, _, true) => " ",
            _ => "",
        };
        let lacking = self.width.saturating_sub(sign.len() + digits.len());
        match (self.pads_with_zeros && !self.pads_right, takes_zeros) {
            (true, true) => format!("{sign}{prefix}{}{digits}", "0".repeat(lacking)),
            (true, false) => format!("{}{sign}{prefix}{digits}", " ".repeat(lacking)),
            (false, _) => format!("{sign}{prefix}{digits}"),
        }
        .into()
    }
}

/// Go's `strconv.Quote`.
pub fn go_quoted(bytes: &[u8], quote: char) -> String {
    steps::count_items(bytes.len());
    let mut out = String::from(quote);
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            let code = u32::from(character);
            let is_invisible = character.is_control()
                || (character.is_whitespace() && character != ' ')
                || matches!(code, 0xAD | 0x200B..=0x200F | 0x202A..=0x202E | 0x2060..=0x206F)
                || matches!(code, 0xE000..=0xF8FF | 0xFEFF);
            match character {
                '\x07'..='\r' => out.extend(['\\', char::from(b"abtnvfr"[code as usize - 7])]),
                _ if character == quote || character == '\\' => out.extend(['\\', character]),
                _ if is_invisible && character.is_ascii() => out += &format!("\\x{code:02x}"),
                _ if is_invisible => out += &format!("\\u{code:04x}"),
                _ => out.push(character),
            }
        }
        for byte in chunk.invalid() {
            out += &format!("\\x{byte:02x}");
        }
    }
    out.push(quote);
    out
}
