//! Logic, defaults, types, printing and failing.

use crate::template::call::{Call, Row};
use crate::template::fault::{Evaluated, Fault};
use crate::template::format;
use crate::template::note::{Concern, quoted};
use crate::template::value::{Data, Type, Value};

pub const TABLE: &[Row] = &[
    // The machine runs these itself, as they stop early.
    ("and or", "item item... -> any", |call| {
        Ok(call.arguments[0].clone())
    }),
    ("not empty", "item -> bool", |call| {
        Ok((!truth(call, 0)?).into())
    }),
    ("all", "item... -> bool", |call| {
        Ok(position(call, false)?.is_none().into())
    }),
    ("any", "item... -> bool", |call| {
        Ok(position(call, true)?.is_some().into())
    }),
    ("coalesce", "item... -> any", |call| {
        let found = position(call, true)?.map(|index| call.arguments[index].clone());
        Ok(found.unwrap_or_else(Value::missing))
    }),
    ("default", "item item... -> any", default),
    ("ternary", "item item bool -> any", |call| {
        let either = call.arguments[0].marks.and(call.arguments[1].marks);
        call.marks.is_secret |= call.known(2).is_err() && either.is_secret;
        Ok(call.arguments[usize::from(!truth(call, 2)?)].clone())
    }),
    ("kindOf", "top -> string", |call| {
        Ok(call.known(0)?.type_of().go_kind().into())
    }),
    ("typeOf", "top -> string", |call| {
        Ok(type_name(call, 0)?.into())
    }),
    ("kindIs", "string top -> bool", |call| {
        Ok((call.text(0)? == call.known(1)?.type_of().go_kind()).into())
    }),
    ("typeIs", "string top -> bool", |call| {
        Ok((call.text(0)? == type_name(call, 1)?).into())
    }),
    ("typeIsLike", "string top -> bool", |call| {
        let (wanted, name) = (call.text(0)?, type_name(call, 1)?);
        Ok((wanted == name || name.strip_prefix('*') == Some(wanted)).into())
    }),
    ("deepEqual", "any any -> bool", |call| {
        Ok(call.arguments[0].is_deeply_equal(&call.arguments[1]).into())
    }),
    ("print", "any... -> string", |call| {
        Ok(format::print(call.arguments)?.into())
    }),
    ("println", "any... -> string", |call| {
        let mut line = format::joined(call.arguments, b" ")?;
        line.push(b'\n');
        Ok(line.into())
    }),
    ("printf", "string any... -> string", printf),
    ("fail", "string -> string", |call| {
        let reason = call
            .bytes(0)
            .map_or("an undetermined message".into(), quoted);
        let help = "see to what the message asks for";
        Err(Fault::failure(
            format!("the template calls fail with {reason}"),
            help,
        ))
    }),
    ("env expandenv", "string -> string", |call| {
        let message = format!("the controllers never allow {}", call.function.name);
        Err(Fault::mistake(
            message,
            "keep the value in a ConfigMap, and use `fromConfigMap`",
        ))
    }),
    ("call", "item item... -> any", |_| {
        Err(Fault::mistake(
            "no value in a policy is a function",
            "name the function directly",
        ))
    }),
    ("skipObject", "item... -> string", skip_object),
    ("hello", "-> string", |_| Ok("Hello!".into())),
];

fn truth(call: &mut Call, index: usize) -> Evaluated<bool> {
    let value = &call.arguments[index];
    call.host.test(value.marks);
    if value.doubt().is_some() {
        call.marks = call.marks.and(value.marks);
    }
    Ok(value.truth()?)
}

/// The first argument that has this truth.
fn position(call: &mut Call, wanted: bool) -> Evaluated<Option<usize>> {
    for index in 0..call.arguments.len() {
        if truth(call, index)? == wanted {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

fn default(call: &mut Call) -> Evaluated {
    let [fallback, given, ..] = call.arguments else {
        return Ok(call.arguments[0].clone());
    };
    match truth(call, 1) {
        Ok(is_set) => Ok(if is_set { given } else { fallback }.clone()),
        Err(Fault::Unknown(why)) if given.type_of() == fallback.type_of() => {
            Ok(Data::Unknown(why, given.type_of()).into())
        }
        Err(fault) => Err(fault),
    }
}

fn type_name(call: &Call, index: usize) -> Evaluated<&'static str> {
    match call.known(index)?.type_of() {
        Type::Context => Err(Fault::unknown("the type of the context is not worked out")),
        of_type => Ok(of_type.go_name()),
    }
}

fn printf(call: &mut Call) -> Evaluated {
    let formatted = format::printf(call.bytes(0)?, &call.arguments[1..])?;
    if formatted.has_mismatch && call.host.is_certain() {
        let note = if call.arguments.iter().any(Value::is_nil) {
            let message = "printf gets a missing value, and writes %!s(<nil>) or the like";
            Concern::MissingValue.note(message, "check the names in it, or give it a `default`")
        } else {
            let message = "the values do not suit the format, so printf writes %! and a complaint";
            Concern::Garbled.note(message, "give one value for each verb; `%v` takes any type")
        };
        call.remark(note);
    }
    Ok(formatted.bytes.into())
}

fn skip_object(call: &mut Call) -> Evaluated {
    let skips = match call.arguments {
        [] => Ok(true),
        [value] if value.type_of() == Type::Bool => value.truth(),
        [
            Value {
                data: Data::Unknown(why, Type::Any),
                ..
            },
        ] => Err(why.clone()),
        [value] => return Err(call.refuse(value, "a Boolean")),
        _ => {
            return Err(Fault::mistake(
                "skipObject takes at most one argument",
                "join them with `or`",
            ));
        }
    };
    let supposed = call
        .host
        .supposition
        .as_ref()
        .map(|supposition| supposition.why.clone());
    match (skips, supposed) {
        (Ok(false), _) => {}
        (Ok(true), None) => call.host.is_skipped = true,
        (Err(why), _) | (_, Some(why)) => {
            call.host.cast_doubt(&why);
            call.host.may_be_ignored = true;
        }
    }
    Ok("".into())
}
