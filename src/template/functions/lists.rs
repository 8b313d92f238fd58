//! Functions on lists. A `must` form returns the error that the plain one panics with, and a
//! template cannot tell the two apart.

use super::numbers::to_int;
use crate::template::call::{Call, Row};
use crate::template::fault::{Evaluated, Fault, check_items};
use crate::template::meter;
use crate::template::steps;
use crate::template::value::{Type, Value};

pub const TABLE: &[Row] = &[
    ("list tuple", "item... -> list", |call| {
        Ok(list(call.arguments))
    }),
    (
        "append push mustAppend mustPush",
        "top item -> list",
        |call| Ok(list(call.items(0)?.iter().chain(&call.arguments[1..]))),
    ),
    ("prepend mustPrepend", "top item -> list", |call| {
        Ok(list(call.arguments[1..].iter().chain(call.items(0)?)))
    }),
    ("concat", "top... -> list", |call| {
        let mut all = Vec::new();
        for index in 0..call.arguments.len() {
            all.extend_from_slice(call.items(index)?);
            steps::count_items(call.items(index)?.len());
            check_items(all.len())?;
        }
        Ok(Value::list_or_nil(Type::List, all))
    }),
    ("first mustFirst", "top -> any", |call| {
        Ok(call
            .items(0)?
            .first()
            .cloned()
            .unwrap_or_else(Value::missing))
    }),
    ("last mustLast", "top -> any", |call| {
        Ok(call
            .items(0)?
            .last()
            .cloned()
            .unwrap_or_else(Value::missing))
    }),
    ("rest mustRest", "top -> list", |call| {
        Ok(remainder(call.items(0)?.split_first()))
    }),
    ("initial mustInitial", "top -> list", |call| {
        Ok(remainder(call.items(0)?.split_last()))
    }),
    ("reverse mustReverse", "top -> list", |call| {
        Ok(list(call.items(0)?.iter().rev()))
    }),
    ("compact mustCompact", "top -> list", |call| {
        let mut kept = Vec::new();
        for item in call.items(0)? {
            steps::count_items(1);
            call.host.test(item.marks);
            if item.truth()? {
                kept.push(item);
            }
        }
        Ok(list(kept))
    }),
    ("uniq mustUniq", "any -> list", |call| {
        let mut kept = Vec::new();
        for item in call.items(0)? {
            if !holds(&kept, item)? {
                kept.push(item.clone());
            }
        }
        Ok(list(&kept))
    }),
    ("without mustWithout", "any any... -> list", |call| {
        let mut kept = Vec::new();
        for item in call.items(0)? {
            if !holds(&call.arguments[1..], item)? {
                kept.push(item);
            }
        }
        Ok(list(kept))
    }),
    ("has mustHas", "any any -> bool", |call| {
        let [wanted, all] = [&call.arguments[0], &call.arguments[1]];
        Ok((!all.is_nil() && holds(call.items(1)?, wanted)?).into())
    }),
    ("slice mustSlice", "top any... -> any", slice),
    ("chunk mustChunk", "int top -> list", |call| {
        let Ok(size @ 1..) = usize::try_from(call.int(0)?) else {
            return Err(Fault::failure(
                "chunk gets a size below 1",
                "give it 1 or more",
            ));
        };
        Ok(Value::list(
            Type::List,
            call.items(1)?.chunks(size).map(list),
        ))
    }),
];

fn list<'v>(items: impl IntoIterator<Item = &'v Value>) -> Value {
    Value::list(Type::List, items.into_iter().cloned())
}

fn remainder(split: Option<(&Value, &[Value])>) -> Value {
    match split {
        Some((_, others)) => list(others),
        None => Value::list_or_nil(Type::List, Vec::new()),
    }
}

fn holds(items: &[Value], wanted: &Value) -> Evaluated<bool> {
    for item in items {
        if item.is_deeply_equal(wanted) {
            return Ok(true);
        }
        meter::check()?;
    }
    Ok(false)
}

fn slice(call: &mut Call) -> Evaluated {
    let items = call.items(0)?;
    if items.is_empty() {
        return Ok(Value::missing());
    }
    let bound = |index: usize, absent: usize| match call.arguments.get(index) {
        Some(value) => to_int(value).map(|number| usize::try_from(number).unwrap_or(usize::MAX)),
        None => Ok(absent),
    };
    let Some(part) = items.get(bound(1, 0)?..bound(2, items.len())?) else {
        return Err(Fault::failure(
            "slice goes outside the list",
            "test the length with `len` first",
        ));
    };
    Ok(Value::list(
        call.arguments[0].type_of(),
        part.iter().cloned(),
    ))
}
