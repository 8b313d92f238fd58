//! Comparing two values.

use std::cmp::Ordering;

use crate::template::call::{Call, Row};
use crate::template::fault::{Evaluated, Fault};
use crate::template::value::{Data, Type, Value};

pub const TABLE: &[Row] = &[
    ("eq", "top top... -> bool", |call| {
        Ok(equals_any(call)?.into())
    }),
    ("ne", "top top -> bool", |call| {
        Ok((!equals_any(call)?).into())
    }),
    ("lt", "top top -> bool", |call| {
        Ok(order(call)?.is_some_and(Ordering::is_lt).into())
    }),
    ("le", "top top -> bool", |call| {
        Ok(order(call)?.is_some_and(Ordering::is_le).into())
    }),
    // Go makes these the opposites of the two above, which shows only on NaN.
    ("gt", "top top -> bool", |call| {
        Ok(order(call)?.is_none_or(Ordering::is_gt).into())
    }),
    ("ge", "top top -> bool", |call| {
        Ok(order(call)?.is_none_or(Ordering::is_ge).into())
    }),
];

/// Refuses values whose types are known, and not of one class.
fn check_types(call: &Call, a: &Value, b: &Value) -> Evaluated<()> {
    let (first, second) = (a.type_of(), b.type_of());
    if first == second
        || [first, second].contains(&Type::Any)
        || (first.is_integer() && second.is_integer())
    {
        return Ok(());
    }
    let (name, a, b) = (call.function.name, a.describe(), b.describe());
    let help = if [first, second].contains(&Type::Float) {
        "write the number with a decimal point, or convert the float with `toInt`"
    } else {
        "give both one type: convert a string with `toInt` or `toBool`, or quote the other value"
    };
    Err(Fault::mistake(
        format!("{name} cannot compare {a} with {b}"),
        help,
    ))
}

fn equals_any(call: &mut Call) -> Evaluated<bool> {
    if call.arguments.len() == 1 {
        return Err(Fault::mistake(
            "eq has nothing to compare with",
            "add a second argument",
        ));
    }
    for index in 1..call.arguments.len() {
        check_types(call, &call.arguments[0], &call.arguments[index])?;
        let (a, b) = (call.known(0)?, call.known(index)?);
        let is_equal = match (&a.data, &b.data) {
            _ if a.is_nil() || b.is_nil() => is_go_nil(a) && is_go_nil(b),
            (Data::Int(a, _), Data::Int(b, _)) => a == b,
            (Data::List(_) | Data::Map(_), _) if is_go_nil(a) || is_go_nil(b) => {
                is_go_nil(a) && is_go_nil(b)
            }
            (Data::List(_) | Data::Map(_), _) => {
                let message = format!("{} cannot compare lists or maps", call.function.name);
                return Err(Fault::mistake(message, "compare their `toJson`"));
            }
            (Data::Version(a), Data::Version(b)) => std::rc::Rc::ptr_eq(a, b),
            _ => a.is_deeply_equal(b),
        };
        if is_equal {
            return Ok(true);
        }
    }
    Ok(false)
}

fn is_go_nil(value: &Value) -> bool {
    match &value.data {
        Data::Map(map) => map.is_nil,
        Data::List(list) => list.is_nil,
        _ => value.is_nil(),
    }
}

fn order(call: &mut Call) -> Evaluated<Option<Ordering>> {
    for value in call.arguments {
        let of_type = value.type_of();
        let is_ordered = of_type.is_integer() || matches!(of_type, Type::Float | Type::String);
        if !is_ordered && !matches!(value.data, Data::Unknown(_, Type::Any)) {
            return Err(call.refuse(value, "numbers or strings"));
        }
    }
    check_types(call, &call.arguments[0], &call.arguments[1])?;
    Ok(match (&call.known(0)?.data, &call.known(1)?.data) {
        (Data::Int(a, _), Data::Int(b, _)) => a.partial_cmp(b),
        (Data::Float(a), Data::Float(b)) => a.partial_cmp(b),
        (Data::String(a), Data::String(b)) => a.partial_cmp(b),
        _ => None,
    })
}
