//! The type and value of an unquoted scalar, as Go's yaml.v3 decides them.

use std::borrow::Cow;

use super::kind::Kind;
use super::timestamp::is_timestamp;

/// The type of an unquoted scalar.
pub fn classify(text: &str) -> Kind {
    match text.as_bytes().first() {
        None => Kind::Null,
        Some(b'0'..=b'9' | b'+' | b'-' | b'.') if is_timestamp(text) => Kind::Timestamp,
        Some(b'0'..=b'9' | b'+' | b'-' | b'.') if integer(text).is_some() => Kind::Int,
        Some(b'0'..=b'9' | b'+' | b'-' | b'.') if float(text).is_some() => Kind::Float,
        _ => match text {
            "~" | "null" | "Null" | "NULL" => Kind::Null,
            "true" | "True" | "TRUE" | "false" | "False" | "FALSE" => Kind::Bool,
            _ => Kind::Plain,
        },
    }
}

/// The meaning of a word in a Boolean field, in any letter case.
pub fn boolean(text: &str) -> Option<bool> {
    let among = |words: [&str; 4]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if among(["true", "yes", "on", "y"]) {
        Some(true)
    } else if among(["false", "no", "off", "n"]) {
        Some(false)
    } else {
        None
    }
}

/// The meaning of a word that is a Boolean only in YAML 1.1.
pub(super) fn old_boolean(text: &str) -> Option<bool> {
    match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some(true),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some(false),
        _ => None,
    }
}

/// Whether some YAML reader would take this text, unquoted, for something other than a string.
#[inline]
pub(super) fn is_ambiguous(text: &str) -> bool {
    // No word with a meaning is longer than `false`, and no number starts with a letter.
    if text.len() > 5 && text.as_bytes()[0].is_ascii_alphabetic() {
        return false;
    }
    old_boolean(text).is_some()
        || text == "<<"
        || classify(text) != Kind::Plain
        || is_number_elsewhere(text)
}

/// Numbers of YAML 1.1 that Go does not read: base 60, stray underscores, and those too large for
/// it.
fn is_number_elsewhere(text: &str) -> bool {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if !unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
        return false;
    }
    let is_digits = |part: &str, radix| part.chars().all(|c| c == '_' || c.is_digit(radix));
    if let Some((first, rest)) = unsigned.split_once(':') {
        let (sixties, fraction) = rest.split_once('.').unwrap_or((rest, ""));
        let is_sixty =
            |part: &str| matches!(part.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']);
        return is_digits(first, 10) && is_digits(fraction, 10) && sixties.split(':').all(is_sixty);
    }
    match unsigned.split_at_checked(2) {
        Some(("0x", digits)) => !digits.is_empty() && is_digits(digits, 16),
        Some(("0o", digits)) => !digits.is_empty() && is_digits(digits, 8),
        Some(("0b", digits)) => !digits.is_empty() && is_digits(digits, 2),
        _ => {
            is_digits(unsigned, 10)
                || (unsigned.contains('.') && without_underscores(unsigned).parse::<f64>().is_ok())
        }
    }
}

fn without_underscores(text: &str) -> Cow<'_, str> {
    if text.contains('_') {
        text.replace('_', "").into()
    } else {
        text.into()
    }
}

/// An integer in any of Go's bases, with its underscores.
pub fn integer(text: &str) -> Option<i128> {
    let text = without_underscores(text);
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', _, ..] => (8, &unsigned[1..]),
        _ => (10, unsigned),
    };
    // Rust would take a second sign.
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let value = if text.starts_with('-') {
        -magnitude
    } else {
        magnitude
    };
    // Go reads a number with a sign as signed, which halves its range.
    let has_sign = unsigned.len() < text.len();
    if has_sign && i64::try_from(value).is_err() {
        return None;
    }
    Some(value)
}

fn float(text: &str) -> Option<f64> {
    match text.strip_prefix(['+', '-']).unwrap_or(text) {
        ".inf" | ".Inf" | ".INF" if text.starts_with('-') => Some(f64::NEG_INFINITY),
        ".inf" | ".Inf" | ".INF" => Some(f64::INFINITY),
        ".nan" | ".NaN" | ".NAN" if text.starts_with('.') => Some(f64::NAN),
        _ if text.starts_with('.') && text.contains('_') => None,
        _ => without_underscores(text)
            .parse()
            .ok()
            .filter(|value: &f64| value.is_finite()),
    }
}

/// A scalar's value in the spelling that Go writes.
pub(super) fn canonical(kind: Kind, text: &str) -> Cow<'_, str> {
    match kind {
        Kind::Null => "null".into(),
        Kind::Bool if text.starts_with(['t', 'T']) => "true".into(),
        Kind::Bool => "false".into(),
        Kind::Int if !text.starts_with('0') && text.bytes().all(|byte| byte.is_ascii_digit()) => {
            text.into()
        }
        Kind::Int => integer(text).map_or(text.into(), |value| value.to_string().into()),
        Kind::Float => float(text).map_or(text.into(), |value| format_float(value).into()),
        _ => text.into(),
    }
}

/// The shortest digits, with an exponent below 0.0001 and from a million up.
pub fn format_float(value: f64) -> String {
    if value.is_nan() {
        return ".nan".into();
    }
    let scientific = format!("{value:e}");
    let Some((digits, exponent)) = scientific.split_once('e') else {
        return scientific.replace("inf", ".inf");
    };
    match exponent.parse::<i32>() {
        Ok(exponent) if !(-4..=5).contains(&exponent) => format!("{digits}e{exponent:+03}"),
        _ => value.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_and_written_as_in_go() {
        let cases = [
            ("0644", "420"),
            ("0o644", "420"),
            ("0x1F", "31"),
            ("-0b11", "-3"),
            ("1_000", "1000"),
            ("08", "8"),
            ("1e3", "1000"),
            ("1.10", "1.1"),
            (".5", "0.5"),
            ("1000000.0", "1e+06"),
            ("0.00001", "1e-05"),
            ("18446744073709551615", "18446744073709551615"),
            ("18446744073709551616", "1.8446744073709552e+19"),
            ("-.INF", "-.inf"),
        ];
        for (written, expected) in cases {
            assert_eq!(canonical(classify(written), written), expected, "{written}");
        }
    }

    #[test]
    fn only_text_that_a_reader_retypes_is_ambiguous() {
        for text in [
            "",
            "~",
            "yes",
            "12:30",
            "1_0",
            "2026-3-1",
            "2026-03-01 10:00:00",
            "2026-03-01T10:00:00+01:00",
        ] {
            assert!(is_ambiguous(text), "{text}");
        }
        for text in [
            "1.2.3",
            "500m",
            "12e4567",
            "-inf",
            "12:61",
            "2026-02-30",
            "2026-03-01T10:00:00",
            "-",
            "0x",
        ] {
            assert!(!is_ambiguous(text), "{text}");
        }
    }
}
