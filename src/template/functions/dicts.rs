//! Functions on maps.

use std::rc::Rc;

use super::access::absent_key;
use crate::template::call::{Call, Row};
use crate::template::fault::{Evaluated, Fault, check_items};
use crate::template::format;
use crate::template::limits::MAX_DEPTH;
use crate::template::meter;
use crate::template::steps;
use crate::template::value::{Bytes, Data, Map, Marks, Type, Value, Why};

pub const TABLE: &[Row] = &[
    ("dict", "item... -> map", dict),
    ("get", "map string -> any", |call| {
        let key = call.bytes(1)?;
        Ok(call
            .map(0)?
            .get(key)
            .unwrap_or_else(|| absent_key(call, key)))
    }),
    ("hasKey", "map string -> bool", |call| {
        Ok(call.map(0)?.get(call.bytes(1)?).is_some().into())
    }),
    ("set", "map string item -> map", |call| {
        let (map, key) = entry_to_change(call)?;
        if map.is_nil {
            let help = "give the map a `default dict` first; a lookup that finds nothing gives nil";
            return Err(Fault::failure("set gets a map that is nil", help));
        }
        map.insert(key.into(), call.arguments[2].clone());
        Ok(call.arguments[0].clone())
    }),
    ("unset", "map string -> map", |call| {
        let (map, key) = entry_to_change(call)?;
        map.remove(key);
        Ok(call.arguments[0].clone())
    }),
    // Go gives these in any order. That of the keys is one of them.
    ("keys", "map... -> strings", |call| {
        let mut keys = Vec::new();
        for index in 0..call.arguments.len() {
            keys.extend(
                call.map(index)?
                    .entries()
                    .into_iter()
                    .map(|(key, _)| Value::from(key)),
            );
            check_items(keys.len())?;
        }
        Ok(Value::list(Type::Strings, keys))
    }),
    ("values", "map -> list", |call| {
        Ok(Value::list(
            Type::List,
            call.map(0)?.entries().into_iter().map(|(_, value)| value),
        ))
    }),
    ("pick", "map string... -> map", |call| filtered(call, true)),
    ("omit", "map string... -> map", |call| filtered(call, false)),
    ("pluck", "string map... -> list", |call| {
        let mut found = Vec::new();
        for index in 1..call.arguments.len() {
            found.extend(call.map(index)?.get(call.bytes(0)?));
            meter::check()?;
        }
        Ok(Value::list(Type::List, found))
    }),
    ("dig", "item... -> any", dig),
    ("merge mustMerge", "map map... -> map", |call| {
        merge(call, false)
    }),
    (
        "mergeOverwrite mustMergeOverwrite",
        "map map... -> map",
        |call| merge(call, true),
    ),
    ("deepCopy mustDeepCopy", "any -> any", |call| {
        match &call.arguments[0] {
            value if value.is_nil() => Err(call.refuse(value, "a value")),
            value => deep_copy(value),
        }
    }),
];

fn dict(call: &mut Call) -> Evaluated {
    let mut entries = Vec::new();
    for pair in call.arguments.chunks(2) {
        call.read_whole(&pair[0])?;
        let value = pair.get(1).cloned().unwrap_or_else(|| "".into());
        entries.push((Bytes::from(&*format::plain(&pair[0])), value));
    }
    Ok(Value::map(Type::Map, entries))
}

fn entry_to_change<'c>(call: &mut Call<'c, '_>) -> Evaluated<(&'c Rc<Map>, &'c [u8])> {
    let map = call.map(0)?;
    if let Some(why) = call.arguments[1].doubt() {
        call.host.spoil(map, &why);
    }
    call.host.change(map)?;
    if call.arguments[1].marks.is_secret {
        map.has_secret_key.set(true);
    }
    Ok((map, call.bytes(1)?))
}

fn filtered(call: &mut Call, keeps_named: bool) -> Evaluated {
    let names: Evaluated<Vec<_>> = (1..call.arguments.len())
        .map(|index| call.bytes(index))
        .collect();
    let (names, mut entries) = (names?, call.map(0)?.entries());
    let comparing: usize = names.iter().map(|name| 4 + name.len() / 4).sum();
    steps::count_bytes(entries.len().saturating_mul(comparing));
    meter::check()?;
    entries.retain(|(key, _)| names.contains(&&**key) == keeps_named);
    Ok(Value::map(Type::Map, entries))
}

fn dig(call: &mut Call) -> Evaluated {
    let [keys @ .., fallback, start] = call.arguments else {
        return Err(too_few_for_dig());
    };
    if keys.is_empty() {
        return Err(too_few_for_dig());
    }
    let mut value = start.clone();
    for (index, key) in keys.iter().enumerate() {
        call.marks = call.marks.and(value.marks()).and(key.marks);
        call.host.test(value.marks);
        if value.type_of() != Type::Map && !matches!(value.data, Data::Unknown(_, Type::Any)) {
            return Err(call.refuse(&value, "a map at each step"));
        }
        let key = call.bytes(index)?;
        value = match (&value.data, value.doubt()) {
            (_, Some(why)) => {
                call.host.cast_doubt(&why);
                return Err(why.into());
            }
            (Data::Map(map), _) if let Some(found) = map.get(key) => found,
            _ => return Ok(fallback.clone()),
        };
    }
    Ok(value)
}

fn too_few_for_dig() -> Fault {
    Fault::mistake(
        "dig takes at least 3 arguments",
        "give it keys, a default and a map",
    )
}

fn merge(call: &mut Call, overwrites: bool) -> Evaluated {
    let mut target = call.known(0)?.clone();
    if call.map(0)?.is_nil && call.arguments.len() > 1 {
        target = Value::map::<&str>(Type::Map, []);
    }
    for source in &call.arguments[1..] {
        merge_into(call, &target, source, overwrites, 0)?;
    }
    Ok(target)
}

fn merge_into(
    call: &mut Call,
    target: &Value,
    source: &Value,
    overwrites: bool,
    depth: usize,
) -> Evaluated<()> {
    if depth > MAX_DEPTH {
        return Err(Fault::too_deep());
    }
    let (Data::Map(into), None) = (&target.data, target.doubt()) else {
        return Ok(());
    };
    let supposed = call.host.change(into).err().and_then(|_| into.doubt());
    if let Some(why) = source.doubt().or(supposed) {
        target.survey()?;
        spoil_deeply(call, target, &why);
        return Ok(());
    }
    let Data::Map(from) = &source.data else {
        return Ok(());
    };
    let inherited = Marks {
        remark: None,
        ..source.marks()
    };
    into.has_secret_key
        .set(into.has_secret_key.get() || inherited.is_secret);
    for (key, new) in from.entries() {
        meter::check()?;
        let (old, new) = (into.get(&key), new.marked(inherited));
        let old = old.unwrap_or_else(Value::missing);
        let may_be_map = |value: &Value| {
            matches!(
                value.data,
                Data::Map(_) | Data::Unknown(_, Type::Any | Type::Map)
            )
        };
        if matches!(old.data, Data::Map(_)) && may_be_map(&new) {
            merge_into(call, &old, &new, overwrites, depth + 1)?;
            if old.truth() != Ok(false) {
                continue;
            }
        }
        if overwrites || (old.truth() == Ok(false) && !new.is_nil()) {
            into.insert(key, new);
        }
    }
    Ok(())
}

fn spoil_deeply(call: &mut Call, value: &Value, why: &Why) {
    if let Data::Map(map) = &value.data {
        call.host.spoil(map, why);
        for (_, inner) in map.entries() {
            spoil_deeply(call, &inner, why);
        }
    }
}

fn deep_copy(value: &Value) -> Evaluated {
    meter::check()?;
    Ok(match &value.data {
        Data::List(list) if !list.is_nil => {
            let items: Evaluated<Vec<_>> = list.items().iter().map(deep_copy).collect();
            Value::list(list.of_type, items?)
        }
        Data::Map(map) if !map.is_nil => {
            let mut entries = map.entries();
            for (_, value) in &mut entries {
                *value = deep_copy(value)?;
            }
            Value::map(map.of_type, entries)
        }
        _ => value.clone(),
    })
}
