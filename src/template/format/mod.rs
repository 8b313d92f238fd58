//! Values as Go's `fmt` prints them. They must have been surveyed, and be known.

mod printf;
mod verbs;

pub use printf::printf;
pub use verbs::go_quoted;

use super::fault::{Evaluated, check_bytes};
use super::steps;
use super::time::{MONTHS, format_duration};
use super::value::{Data, Type, Value};
use crate::yaml;

/// What `%v` gives.
pub fn plain(value: &Value) -> Vec<u8> {
    let mut out = Vec::new();
    write_plain(value, &mut out);
    out
}

fn write_plain(value: &Value, out: &mut Vec<u8>) {
    let text = match &value.data {
        Data::String(bytes) => return out.extend_from_slice(bytes),
        Data::List(_) | Data::Map(_) => return write_collection(value, out, &mut write_plain),
        Data::Missing | Data::Nil | Data::Unknown(..) | Data::Opaque(_) => "<nil>".into(),
        Data::Bool(value) => value.to_string(),
        Data::Int(number, Type::Duration) => format_duration(*number),
        Data::Int(month @ 1..=12, Type::Month) => MONTHS[*month as usize - 1].into(),
        Data::Int(number, _) => number.to_string(),
        Data::Float(number) => float(*number),
        Data::Time(time) => time.format("2006-01-02 15:04:05.999999999 -0700 MST"),
        Data::Version(version) => version.parts.to_string(),
    };
    steps::count_steps(1);
    out.extend_from_slice(text.as_bytes());
}

fn write_collection(value: &Value, out: &mut Vec<u8>, write: &mut dyn FnMut(&Value, &mut Vec<u8>)) {
    let (opening, closing, items): (&[u8], u8, Vec<_>) = match &value.data {
        Data::List(list) => (
            b"[",
            b']',
            list.items()
                .iter()
                .map(|item| (None, item.clone()))
                .collect(),
        ),
        Data::Map(map) if map.of_type == Type::Context => (
            b"{",
            b'}',
            map.entries()
                .into_iter()
                .map(|(_, field)| (None, field))
                .collect(),
        ),
        Data::Map(map) => (
            b"map[",
            b']',
            map.entries()
                .into_iter()
                .map(|(key, item)| (Some(key), item))
                .collect(),
        ),
        _ => return write(value, out),
    };
    out.extend_from_slice(opening);
    for (index, (key, item)) in items.into_iter().enumerate() {
        if index > 0 {
            out.push(b' ');
        }
        if let Some(key) = key {
            write(&key.into(), out);
            out.push(b':');
        }
        write(&item, out);
    }
    out.push(closing);
}

fn float(number: f64) -> String {
    match number {
        f64::INFINITY => "+Inf".into(),
        f64::NEG_INFINITY => "-Inf".into(),
        _ if number.is_nan() => "NaN".into(),
        _ => yaml::format_float(number),
    }
}

/// What `print` gives: a space stands only between two values that are not strings.
pub fn print(values: &[Value]) -> Evaluated<Vec<u8>> {
    let mut out = Vec::new();
    for (index, value) in values.iter().enumerate() {
        if index > 0
            && values[index - 1..=index]
                .iter()
                .all(|each| each.type_of() != Type::String)
        {
            out.push(b' ');
        }
        write_plain(value, &mut out);
        check_bytes(out.len())?;
    }
    Ok(out)
}

pub fn joined(values: &[Value], separator: &[u8]) -> Evaluated<Vec<u8>> {
    let mut out = Vec::new();
    for (index, value) in values.iter().enumerate() {
        if index > 0 {
            out.extend_from_slice(separator);
        }
        write_plain(value, &mut out);
        check_bytes(out.len())?;
    }
    Ok(out)
}

pub fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits
        .map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)]))
        .collect()
}
