//! Opaque values on their way from a Secret to the output.
//!
//! They are unknown to conditions and to all functions but those named here. In the output they
//! are written as their stand-ins, provided that the rest of the result does not depend on them.

use super::dialect::{Dialect, HOLE};
use super::fault::Evaluated;
use super::format;
use super::output::Output;
use super::value::{Data, Marks, Value};
use crate::api::ocm::api::RAW_TEMPLATES;
use crate::api::secret::{Shape, has_stand_in, replace_stand_ins, stand_in, stand_ins};
use crate::yaml::{Kind, Node};

/// The functions that never fail on a string. Their result is a new opaque value.
const TO_WORD: &str = "adler32sum b64enc base64enc sha1sum sha256sum sha512sum urlquery";
const TO_TEXT: &str =
    "b64dec base64dec lower replace trim trimAll trimPrefix trimSuffix trunc upper";
/// The functions that put known text around a string. They run on the stand-ins, to keep that text.
const SURROUNDING: &str =
    "cat indent join nindent print printf println protect squote toLiteral toString";
/// The same for those that also escape the string.
const ESCAPING: &str = "mustToJSON mustToJson mustToRawJSON mustToRawJson quote toJSON toJson \
    toRawJSON toRawJson toYAML toYaml";

/// The stand-in for a key of a Secret on the hub or on the cluster, whichever runs the template.
pub fn of_key(dialect: Dialect, secret: &Node, key: &str) -> String {
    let side = if dialect == Dialect::Hub {
        "hub"
    } else {
        "cluster"
    };
    let origin = [
        side,
        secret.object_kind(),
        secret.namespace(),
        secret.name(),
        key,
    ];
    stand_in(Shape::Word, &origin.map(str::as_bytes))
}

/// Makes a string opaque if it has a stand-in.
pub fn sealed(value: Value) -> Value {
    match value.data {
        Data::String(text) if has_stand_in(&*text) => {
            Value::from(Data::Opaque(text)).marked(value.marks.and(Marks::SECRET))
        }
        _ => value,
    }
}

/// The result of a call whose only unknown arguments are opaque, if its function is named above.
/// `run` calls the function again with other arguments.
pub fn result_of(
    name: &str,
    given: &[Value],
    marks: Marks,
    run: impl FnOnce(&[Value]) -> Evaluated,
) -> Option<Evaluated> {
    let is_in = |names: &str| names.split(' ').any(|each| each == name);
    let (is_new, escapes) = (is_in(TO_WORD) || is_in(TO_TEXT), is_in(ESCAPING));
    if !marks.is_secret || !(is_new || escapes || is_in(SURROUNDING)) {
        return None;
    }
    // The first argument of these changes the real text in ways that a stand-in does not show.
    let mut detail = Vec::new();
    if matches!(name, "indent" | "nindent" | "printf") {
        detail = format::plain(given.first().filter(|it| it.doubt().is_none())?);
    }
    // Decoding an encrypted value is a mistake, and a width or a precision would cut a stand-in.
    if (is_new && marks.is_encrypted) || (name == "printf" && !has_simple_verbs(&detail)) {
        return None;
    }
    let salt = stand_in(Shape::Word, &[name.as_bytes(), &detail]);
    let renamed = |old: &[u8], shape| {
        let shape = if escapes { Shape::Word } else { shape };
        stand_in(shape, &[salt.as_bytes(), old])
    };
    let mut arguments = Vec::new();
    for argument in given {
        arguments.push(unsealed(argument, &renamed)?);
    }
    if is_new {
        let texts = Vec::from_iter(arguments.iter().map(format::plain));
        let origin = Vec::from_iter(texts.iter().map(Vec::as_slice));
        let shape = if is_in(TO_WORD) {
            Shape::Word
        } else {
            Shape::Text
        };
        let is_opaque = texts.iter().any(has_stand_in);
        return is_opaque.then(|| Ok(stand_in(shape, &origin).into()));
    }
    Some(run(&arguments))
}

fn has_simple_verbs(format: &[u8]) -> bool {
    let mut verbs = format.split(|&byte| byte == b'%').skip(1);
    verbs.all(|rest| rest.first().is_none_or(|verb| b"svqdt".contains(verb)))
}

/// A surveyed value with strings for its opaque parts; `None` if another part is unknown.
fn unsealed(value: &Value, renamed: &impl Fn(&[u8], Shape) -> String) -> Option<Value> {
    Some(match &value.data {
        Data::Opaque(text) => replace_stand_ins(text, renamed).into(),
        _ if value.doubt().is_some() => return None,
        Data::List(list) if !list.is_nil => {
            let items = list.items().iter().map(|item| unsealed(item, renamed));
            Value::list(list.of_type, items.collect::<Option<Vec<_>>>()?)
        }
        Data::Map(map) if !map.is_nil => {
            let mut entries = Vec::new();
            for (key, item) in map.entries() {
                entries.push((key, unsealed(&item, renamed)?));
            }
            Value::map(map.of_type, entries)
        }
        _ => value.clone(),
    })
}

/// The text that a controller writes for an object. It quotes each value that needs it.
pub fn as_emitted(text: String) -> String {
    if !has_stand_in(&text) {
        return text;
    }
    let quoted = replace_stand_ins(text.as_bytes(), |old, _| stand_in(Shape::Word, &[old]));
    String::from_utf8_lossy(&quoted).into()
}

/// Whether each stand-in of the output has become part of a value in a managed object, where it
/// changes neither the structure, nor which object is meant, nor how that is treated.
pub fn are_contained(output: &Output, result: &Node, dialect: Dialect) -> bool {
    let contained = count_contained(result, dialect == Dialect::ObjectTemplate, true);
    contained == stand_ins(&output.bytes).count()
}

fn count_contained(node: &Node, is_in_object: bool, is_top: bool) -> usize {
    if node.is_scalar() {
        let fits = |shape: &Shape| *shape == Shape::Word || node.kind() != Kind::Plain;
        let count = stand_ins(node.text().as_bytes()).filter(fits).count();
        return if is_in_object && !is_top { count } else { 0 };
    }
    let items = node.items().iter();
    let mut count = items
        .map(|it| count_contained(it, is_in_object, false))
        .sum();
    for entry in node.entries() {
        let value = &entry.value;
        count += match (entry.key.as_str(), is_in_object) {
            ("objectDefinition", false) => count_contained(value, true, true),
            // The cluster reads this text, and checks the stand-ins in it then.
            (RAW_TEMPLATES, false) => count_contained(value, true, false),
            ("apiVersion" | "kind", true) if is_top => 0,
            ("metadata", true) if is_top => {
                count_contained(&value["labels"], true, false)
                    + count_contained(&value["annotations"], true, false)
            }
            _ => count_contained(value, is_in_object, false),
        };
    }
    count
}

/// The output with an unknown value for each opaque one.
pub fn given_up(output: &Output) -> Output {
    let mut result = Output::default();
    for piece in &output.pieces {
        let bytes = replace_stand_ins(&output.bytes[piece.range.clone()], |_, _| HOLE.into());
        // It cannot go past a limit, as it is shorter than the original.
        let _ = result.push(
            &bytes,
            piece.origin.clone(),
            piece.is_value,
            piece.is_secret,
        );
    }
    result
}
