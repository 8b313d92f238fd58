//! Numbers, strings and characters as Go writes them.

use super::note::{Concern, Note, quoted};
use super::syntax::Term;
use super::value::{Type, Value};
use crate::yaml;

pub fn number(text: &str) -> Result<Term, Note> {
    let unsigned = text.trim_start_matches(['+', '-']);
    let is_hex = unsigned.starts_with("0x") || unsigned.starts_with("0X");
    if let Some(whole) = integer(text) {
        let literal = i64::try_from(whole).map(|whole| Term::Literal(Value::int(whole)));
        return Ok(literal.unwrap_or(Term::Overflow));
    }
    let starts_well = unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.');
    if is_hex && let Some(number) = hexadecimal_float(&unsigned[2..]) {
        let sign = if text.starts_with('-') { -1.0 } else { 1.0 };
        return Ok(Term::Literal((sign * number).into()));
    }
    if starts_well && text.ends_with('i') && text.matches(char::is_alphabetic).count() == 1 {
        return Ok(Term::Literal(Value::unknown(
            "complex numbers are not worked out",
            Type::Any,
        )));
    }
    if starts_well
        && text.contains(['.', 'e', 'E'])
        && let Ok(number) = text.replace('_', "").parse::<f64>()
        && number.is_finite()
    {
        return Ok(Term::Literal(number.into()));
    }
    let help = "put text in double quotes; arithmetic is done with `add` and `sub`, and a trim \
        mark needs a space on its inner side";
    Err(Concern::Syntax.note(format!("{} is not a number", quoted(text)), help))
}

/// Go's `ParseInt` in any base, which takes an underscore only between digits.
pub fn integer(text: &str) -> Option<i128> {
    let unsigned = text.trim_start_matches(['+', '-']);
    if unsigned.starts_with('_') || text.ends_with('_') || text.contains("__") {
        return None;
    }
    yaml::integer(text)
}

fn hexadecimal_float(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mantissa = u64::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let exponent = i32::from(exponent.parse::<i16>().ok()?) - 4 * fraction.len() as i32;
    Some(mantissa as f64 * 2f64.powi(exponent)).filter(|number| number.is_finite())
}

/// The value of a string or a character, given with its quotes.
pub fn unquote(text: &str) -> Result<Value, Note> {
    let inner = &text[1..text.len() - 1];
    if text.starts_with('`') {
        return Ok(inner.replace('\r', "").into());
    }
    let is_character = text.starts_with('\'');
    let Some(bytes) = unescape(inner, if is_character { '\'' } else { '"' }) else {
        let help = "double the backslash, or put the text between backticks";
        return Err(Concern::Syntax.note("this string has an escape that Go does not know", help));
    };
    if !is_character {
        return Ok(bytes.into());
    }
    let characters: Vec<char> = String::from_utf8_lossy(&bytes).chars().collect();
    match (&bytes[..], &characters[..]) {
        ([byte], _) => Ok(Value::int(i64::from(*byte))),
        (_, [character]) => Ok(Value::int(i64::from(u32::from(*character)))),
        _ => {
            let message = "single quotes make one character, not a string";
            Err(Concern::Syntax.note(message, "write a string in double quotes"))
        }
    }
}

fn unescape(mut rest: &str, quote: char) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(rest.len());
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.as_bytes());
        let letter = escape.chars().next()?;
        let code = |range, radix| {
            let digits: &str = escape.get(range)?;
            u32::from_str_radix(digits, radix)
                .ok()
                .filter(|_| !digits.starts_with('+'))
        };
        let length = match letter {
            'x' | '0'..='7' => {
                let byte = if letter == 'x' {
                    code(1..3, 16)
                } else {
                    code(0..3, 8)
                };
                bytes.push(u8::try_from(byte?).ok()?);
                3
            }
            'u' | 'U' => {
                let length = if letter == 'u' { 5 } else { 9 };
                bytes.extend(char::from_u32(code(1..length, 16)?)?.to_string().as_bytes());
                length
            }
            _ if letter == quote || letter == '\\' => {
                bytes.push(letter as u8);
                1
            }
            _ => {
                bytes.push(b"\x07\x08\x0C\n\r\t\x0B"["abfnrtv".find(letter)?]);
                1
            }
        };
        rest = &escape[length..];
    }
    bytes.extend(rest.as_bytes());
    Some(bytes)
}
