//! Reading fields, items and lengths.

use crate::api::ocm::release::Release;
use crate::diagnostic::closest;
use crate::template::call::{Call, Row};
use crate::template::dialect::Dialect;
use crate::template::fault::{Evaluated, Fault};
use crate::template::note::{Concern, quoted};
use crate::template::value::{Data, Map, Type, Value};

pub const TABLE: &[Row] = &[
    ("index", "top top... -> any", index),
    ("len", "top -> int", len),
];

/// The value of `.name`.
pub fn field(receiver: &Value, name: &str, dialect: Dialect) -> Evaluated {
    let of_type = receiver.type_of();
    let has_fields = of_type.is_map() || matches!(of_type, Type::Any | Type::Context);
    let found = match (&receiver.data, receiver.doubt()) {
        (_, Some(why)) if has_fields => Data::Unknown(why, of_type.element()).into(),
        (Data::Missing, _) => Value::missing(),
        (Data::Map(map), _) => match map.get(name.as_bytes()) {
            Some(value) => value,
            None if of_type == Type::Context => return Err(not_in_context(map, name, dialect)),
            None => Value::missing(),
        },
        _ if matches!(of_type, Type::Time | Type::Duration | Type::Version)
            && name.starts_with(char::is_uppercase) =>
        {
            return Err(Fault::unknown(format!(
                "the method {} is not worked out",
                quoted(name)
            )));
        }
        _ => {
            let message = format!("{} has no field {}", receiver.describe(), quoted(name));
            let help =
                "inside `range` and `with` the dot is the item, and `$.` starts from the top";
            return Err(Fault::unsuitable(receiver, message, help));
        }
    };
    Ok(found.marked(receiver.marks))
}

pub const HUB_FIELD_HELP: &str = "only the hub has it: write `{{hub ... hub}}`";

pub fn is_field_of_hub(name: &str) -> bool {
    matches!(
        name,
        "ManagedClusterName" | "ManagedClusterLabels" | "PolicyMetadata"
    )
}

fn not_in_context(context: &Map, name: &str, dialect: Dialect) -> Fault {
    let entries = context.entries();
    let fields = entries
        .iter()
        .filter_map(|(key, _)| str::from_utf8(key).ok());
    let message = format!("the context has no field {}", quoted(name));
    let help = match (dialect, closest(name, fields)) {
        _ if dialect != Dialect::Hub
            && matches!(name, "Object" | "ObjectName" | "ObjectNamespace") =>
        {
            format!(
                "it exists from ACM {}, and only where a selector, or the object itself, gives the name or namespace",
                Release::of_context_field(name)
            )
        }
        (_, Some(meant)) => format!("did you mean `.{meant}`?"),
        (Dialect::Hub, _) => {
            "the hub has `.ManagedClusterName`, `.ManagedClusterLabels` and `.PolicyMetadata`"
                .into()
        }
        _ if is_field_of_hub(name) => HUB_FIELD_HELP.into(),
        _ => {
            let help = "a cluster has `.Object`, `.ObjectName` and `.ObjectNamespace`";
            return Concern::Mistake.note(message, help).or_foreign().into();
        }
    };
    Fault::mistake(message, help)
}

fn index(call: &mut Call) -> Evaluated {
    let mut value = call.arguments[0].clone();
    if value.is_nil() {
        let help = "check the names that lead to it, or give it a `default dict` first";
        return Err(Fault::failure(
            "index gets a missing value to look in",
            help,
        ));
    }
    for key in &call.arguments[1..] {
        value = item(call, &value, key)?;
        call.marks = call.marks.and(value.marks);
    }
    Ok(value)
}

fn item(call: &mut Call, collection: &Value, key: &Value) -> Evaluated {
    let of_type = collection.type_of();
    let is_open = |value: &Value| matches!(value.data, Data::Unknown(_, Type::Any));
    if of_type.is_map() {
        if key.type_of() != Type::String && !is_open(key) && of_type != Type::AnyMap {
            let message = format!(
                "the key of a map is a string, and this is {}",
                key.describe()
            );
            let help = "a lookup without a name gives a map, whose list is `.items`";
            return Err(Fault::unsuitable(key, message, help));
        }
    } else if of_type.is_list() || of_type == Type::String {
        if !key.type_of().is_integer() && !is_open(key) {
            return Err(call.refuse(key, "an integer as a position"));
        }
    } else if !is_open(collection) {
        return Err(call.refuse(collection, "a list or a map"));
    }
    if let Some(why) = collection.doubt().or(key.doubt()) {
        if !of_type.is_map() {
            call.host.cast_doubt(&why);
        }
        return Ok(Data::Unknown(why, of_type.element()).into());
    }
    let position = match key.data {
        Data::Int(number, _) => usize::try_from(number).unwrap_or(usize::MAX),
        _ => usize::MAX,
    };
    let found = match (&collection.data, &key.data) {
        (Data::Map(map), Data::String(key)) => Some(match map.get(key) {
            Some(value) => value,
            None if of_type == Type::StringMap => absent_key(call, key),
            None => Data::Nil.into(),
        }),
        (Data::List(list), _) => list.items().get(position).cloned(),
        (Data::String(bytes), _) => bytes
            .get(position)
            .map(|&byte| Data::Int(byte.into(), Type::Uint8).into()),
        _ => None,
    };
    let help = "test the length with `len` first";
    found.ok_or_else(|| Fault::failure("index goes past the end of the list", help))
}

/// The empty string that stands for a key that a map lacks.
pub(super) fn absent_key(call: &mut Call, key: &[u8]) -> Value {
    let message = format!(
        "there is no key {}, which gives an empty value",
        quoted(key)
    );
    call.remark(Concern::MissingValue.note(message, "add the key, or add `| default ...`"));
    "".into()
}

fn len(call: &mut Call) -> Evaluated {
    let length = match &call.known(0)?.data {
        Data::String(bytes) => bytes.len(),
        Data::List(list) => list.items().len(),
        Data::Map(map) if map.of_type != Type::Context => map.len(),
        _ => return Err(call.refuse(&call.arguments[0], "a string, a list or a map")),
    };
    Ok(Value::int(length as i64))
}
