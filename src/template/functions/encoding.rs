//! base64, digests, JSON and YAML.

use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use base64::prelude::{BASE64_STANDARD, Engine};
use base64::{DecodeError, alphabet};
use sha2::Digest;

use crate::diagnostic::Code;
use crate::template::call::{Call, Row};
use crate::template::convert::{self, JsonStyle};
use crate::template::fault::{Evaluated, Fault, check_items};
use crate::template::limits::MAX_ITEMS;
use crate::template::meter;
use crate::template::note::Concern;
use crate::template::steps;
use crate::template::value::Value;
use crate::template::{format, readback};
use crate::yaml;

pub const TABLE: &[Row] = &[
    ("base64enc b64enc", "string -> string", |call| {
        Ok(BASE64_STANDARD.encode(call.bytes(0)?).into())
    }),
    ("base64dec b64dec", "string -> string", decode_base64),
    ("sha1sum", "string -> string", |call| {
        Ok(format::hex(&sha1::Sha1::digest(call.bytes(0)?)).into())
    }),
    ("sha256sum", "string -> string", |call| {
        Ok(format::hex(&sha2::Sha256::digest(call.bytes(0)?)).into())
    }),
    ("sha512sum", "string -> string", |call| {
        Ok(format::hex(&sha2::Sha512::digest(call.bytes(0)?)).into())
    }),
    ("adler32sum", "string -> string", |call| {
        let (mut low, mut high) = (1, 0);
        for &byte in call.bytes(0)? {
            low = (low + u32::from(byte)) % 65521;
            high = (high + low) % 65521;
        }
        Ok((high << 16 | low).to_string().into())
    }),
    ("urlquery", "any... -> string", |call| {
        if call.arguments.iter().any(Value::is_nil) {
            return Err(Fault::unknown(
                "urlquery is not worked out for a missing value",
            ));
        }
        let text = format::print(call.arguments)?;
        // Each byte becomes a string of its own.
        meter::spend(text.len() / 2)?;
        let escape = |byte: u8| match byte {
            b' ' => "+".into(),
            _ if byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) => char::from(byte).into(),
            _ => format!("%{byte:02X}"),
        };
        Ok(text.into_iter().map(escape).collect::<String>().into())
    }),
    (
        "toJson toJSON mustToJson mustToJSON",
        "any -> string",
        |call| to_json(call, JsonStyle::Escaped),
    ),
    (
        "toRawJson toRawJSON mustToRawJson mustToRawJSON",
        "any -> string",
        |call| to_json(call, JsonStyle::Raw),
    ),
    ("toPrettyJson mustToPrettyJson", "any -> string", |call| {
        to_json(call, JsonStyle::Pretty)
    }),
    ("fromJson fromJSON", "string -> any", |call| {
        Ok(from_json(call)?.unwrap_or_else(Value::missing))
    }),
    ("mustFromJson mustFromJSON", "string -> any", |call| {
        let message = format!("{} gets text that is not JSON", call.function.name);
        from_json(call)?.ok_or_else(|| Fault::failure(message, "correct the text"))
    }),
    ("toYaml toYAML", "any -> string", to_yaml),
    ("fromYaml fromYAML", "string -> any", from_yaml),
];

fn to_json(call: &mut Call, style: JsonStyle) -> Evaluated {
    Ok(convert::to_json(&call.arguments[0], style)?.into())
}

fn to_yaml(call: &mut Call) -> Evaluated {
    let node = convert::to_node(&call.arguments[0])?;
    // Indenting can make the text a hundred times as long as the value.
    let fits = yaml::Budget::default().charge(&node, 0);
    fits.map_err(|_| Fault::too_large())?;
    let text = yaml::emit_for_template(&node);
    steps::count_items(text.len());
    Ok(text.strip_suffix('\n').unwrap_or(&text).into())
}

fn from_json(call: &mut Call) -> Evaluated<Option<Value>> {
    let text = call.text(0)?;
    meter::spend(text.len() / 8)?;
    check_items(text.matches([',', '[', '{']).count() * 4)?;
    match serde_json::from_str(text) {
        Ok(json) => Ok(Some(convert::from_json(&json)?)),
        // Go reads deeper values, and lone surrogates.
        Err(error)
            if ["recursion", "surrogate", "hex escape"]
                .iter()
                .any(|word| error.to_string().contains(word)) =>
        {
            Err(Fault::unknown(
                "JSON that is so deep, or has half a character, is not read",
            ))
        }
        Err(_) => Ok(None),
    }
}

fn from_yaml(call: &mut Call) -> Evaluated {
    let text = call.text(0)?;
    meter::spend(20 + text.len() / 4)?;
    let (parsed, values) = yaml::parse_first_counted(yaml::Version::Usual, text, MAX_ITEMS / 4);
    meter::spend(values)?;
    let node = parsed.map_err(|error| {
        if error.code == Code::LimitExceeded {
            return Fault::limit("what fromYaml reads");
        }
        let line = text[..text.floor_char_boundary(error.span.range().start)]
            .matches('\n')
            .count()
            + 1;
        let message = format!("fromYaml gets text that is not YAML, at its line {line}");
        Fault::failure(message, "correct the text")
    })?;
    let mut size = 0;
    node.walk(&mut |inner| size += 1 + inner.text().len() / 256);
    check_items(size * 2)?;
    convert::from_yaml(&node, &|entry| readback::is_text_key(entry, text))
}

fn decode_base64(call: &mut Call) -> Evaluated {
    const LENIENT: GeneralPurpose = GeneralPurpose::new(
        &alphabet::STANDARD,
        GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
    );
    let is_encrypted = std::mem::take(&mut call.marks.is_encrypted);
    if is_encrypted {
        let message = "the hub has encrypted this value, so decoding it gives the text of an error";
        let help = "decode it on the cluster: `{{ \"{{hub fromSecret ... hub}}\" | base64dec }}`";
        call.remark(Concern::Garbled.note(message, help));
    }
    let text = call.bytes(0)?;
    let is_digit = |byte: &u8| !b"\r\n".contains(byte);
    let digits: Vec<u8> = text.iter().copied().filter(is_digit).collect();
    let error = match LENIENT.decode(&digits) {
        Ok(bytes) => return Ok(bytes.into()),
        Err(error) => error,
    };
    let is_foreign =
        |byte: &u8| is_digit(byte) && !byte.is_ascii_alphanumeric() && !b"+/=".contains(byte);
    let offset = match (text.iter().position(is_foreign), error) {
        (Some(offset), _) if !text[..offset].contains(&b'=') => offset,
        _ if !text.contains(&b'=') => text.len() - digits.len() % 4,
        (_, DecodeError::InvalidByte(offset, b'=')) if offset % 4 < 2 && digits == text => offset,
        _ => padding_error(text).ok_or_else(|| Fault::unknown("base64dec gets wrong padding"))?,
    };
    if !is_encrypted {
        let message = "this is not base64, so the result is the text of an error";
        call.remark(Concern::Garbled.note(message, "decode only what is encoded"));
    }
    Ok(format!("illegal base64 data at input byte {offset}").into())
}

/// Where Go finds fault with text on one line whose first `=` is in a place for padding.
fn padding_error(text: &[u8]) -> Option<usize> {
    let first = text.iter().position(|&byte| byte == b'=')?;
    if text.contains(&b'\n') || text.contains(&b'\r') {
        return None;
    }
    Some(match (first % 4, text.get(first + 1)) {
        (2, Some(b'=')) => first + 2,
        (2, None) | (3, _) => first + 1,
        _ => first,
    })
}
