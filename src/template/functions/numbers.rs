//! Conversions and arithmetic.

use std::num::IntErrorKind;

use crate::template::call::{Call, Row};
use crate::template::fault::{Evaluated, Fault, check_items};
use crate::template::value::{Data, Type, Value};
use crate::template::{format, literal};

pub const TABLE: &[Row] = &[
    ("toInt int", "any -> int", |call| {
        Ok(Value::int(to_int(&call.arguments[0])?))
    }),
    ("int64", "any -> int64", |call| {
        Ok(Value::int64(to_int(&call.arguments[0])?))
    }),
    ("float64", "any -> float", |call| {
        Ok(to_float(&call.arguments[0]).into())
    }),
    ("atoi", "string -> int", |call| {
        Ok(Value::int(atoi(call.text(0)?)))
    }),
    ("toDecimal", "any -> int64", |call| {
        let text = String::from_utf8_lossy(&format::plain(&call.arguments[0])).into_owned();
        Ok(Value::int64(i64::from_str_radix(&text, 8).unwrap_or(0)))
    }),
    ("toBool", "string -> bool", |call| {
        Ok(is_true(call.text(0)?).into())
    }),
    ("add", "any... -> int64", |call| {
        fold(call, i64::wrapping_add)
    }),
    ("add1", "any -> int64", |call| {
        Ok(Value::int64(to_int(&call.arguments[0])?.wrapping_add(1)))
    }),
    ("sub", "any any -> int64", |call| {
        fold(call, i64::wrapping_sub)
    }),
    ("mul", "any any... -> int64", |call| {
        fold(call, i64::wrapping_mul)
    }),
    ("div", "any any -> int64", |call| {
        divide(call, i64::wrapping_div)
    }),
    ("mod", "any any -> int64", |call| {
        divide(call, i64::wrapping_rem)
    }),
    ("max biggest", "any any... -> int64", |call| {
        fold(call, i64::max)
    }),
    ("min", "any any... -> int64", |call| fold(call, i64::min)),
    ("maxf", "any any... -> float", |call| {
        Ok(extreme(call, f64::max, f64::INFINITY).into())
    }),
    ("minf", "any any... -> float", |call| {
        Ok(extreme(call, f64::min, f64::NEG_INFINITY).into())
    }),
    ("floor", "any -> float", |call| {
        Ok(to_float(&call.arguments[0]).floor().into())
    }),
    ("ceil", "any -> float", |call| {
        Ok(to_float(&call.arguments[0]).ceil().into())
    }),
    ("round", "any int float... -> float", round),
    ("until", "int -> ints", |call| {
        let stop = call.int(0)?;
        steps(0, stop, if stop < 0 { -1 } else { 1 })
    }),
    ("untilStep", "int int int -> ints", |call| {
        steps(call.int(0)?, call.int(1)?, call.int(2)?)
    }),
    ("seq", "int... -> string", seq),
];

/// How the controllers read a string as a Boolean.
pub fn is_true(text: &str) -> bool {
    matches!(text, "1" | "t" | "T" | "true" | "True" | "TRUE")
}

/// sprig's conversion to an integer, which gives 0 for what it cannot convert.
pub(super) fn to_int(value: &Value) -> Evaluated<i64> {
    Ok(match &value.data {
        Data::Int(number, _) => *number,
        Data::Bool(value) => i64::from(*value),
        Data::Float(number) if number.abs() < 9e18 => *number as i64,
        Data::Float(_) => return Err(Fault::unknown("so large a float has no certain integer")),
        Data::String(bytes) => {
            let text = String::from_utf8_lossy(bytes);
            let whole = match text.split_once('.') {
                Some((whole, zeros)) if !zeros.is_empty() && zeros.bytes().all(|b| b == b'0') => {
                    whole
                }
                Some(_) if text.parse::<f64>().is_ok() => {
                    let why = "versions of the controller differ on a string with a fraction as \
                        an integer";
                    return Err(Fault::unknown(why));
                }
                _ => &text,
            };
            literal::integer(whole)
                .and_then(|number| number.try_into().ok())
                .unwrap_or(0)
        }
        _ => 0,
    })
}

fn to_float(value: &Value) -> f64 {
    match &value.data {
        Data::Int(number, _) => *number as f64,
        Data::Bool(value) => f64::from(*value),
        Data::Float(number) => *number,
        Data::String(bytes) => String::from_utf8_lossy(bytes).parse().unwrap_or(0.0),
        _ => 0.0,
    }
}

/// Go's `math.Max` or `math.Min`, in which NaN wins over all but the `farthest` number.
fn extreme(call: &Call, choose: fn(f64, f64) -> f64, farthest: f64) -> f64 {
    let numbers = || call.arguments.iter().map(to_float);
    let found = numbers().fold(-farthest, choose);
    if found != farthest && numbers().any(f64::is_nan) {
        return f64::NAN;
    }
    found
}

fn atoi(text: &str) -> i64 {
    match text.parse::<i64>() {
        Ok(number) => number,
        Err(error) if *error.kind() == IntErrorKind::PosOverflow => i64::MAX,
        Err(error) if *error.kind() == IntErrorKind::NegOverflow => i64::MIN,
        Err(_) => 0,
    }
}

fn fold(call: &Call, operation: fn(i64, i64) -> i64) -> Evaluated {
    let numbers: Evaluated<Vec<i64>> = call.arguments.iter().map(to_int).collect();
    Ok(Value::int64(
        numbers?.into_iter().reduce(operation).unwrap_or(0),
    ))
}

fn divide(call: &Call, operation: fn(i64, i64) -> i64) -> Evaluated {
    if to_int(&call.arguments[1])? == 0 {
        let help = "test the divisor first; whatever is not a number counts as 0";
        return Err(Fault::failure("this divides by zero", help));
    }
    fold(call, operation)
}

fn round(call: &mut Call) -> Evaluated {
    let threshold = if call.arguments.len() > 2 {
        to_float(call.known(2)?)
    } else {
        0.5
    };
    let scale = 10f64.powf(call.int(1)? as f64);
    let scaled = scale * to_float(&call.arguments[0]);
    let rounded = if scaled.fract() >= threshold {
        scaled.ceil()
    } else {
        scaled.floor()
    };
    Ok((rounded / scale).into())
}

fn steps(start: i64, stop: i64, step: i64) -> Evaluated {
    let mut numbers = Vec::new();
    let mut next = Some(start);
    while let Some(number) = next
        && ((step > 0 && number < stop) || (step < 0 && number > stop))
    {
        numbers.push(Value::int(number));
        check_items(numbers.len())?;
        next = number.checked_add(step);
    }
    Ok(Value::list(Type::Ints, numbers))
}

fn seq(call: &mut Call) -> Evaluated {
    let (start, step, end) = match call.arguments.len() {
        1 => (1, None, call.int(0)?),
        2 => (call.int(0)?, None, call.int(1)?),
        3 => (call.int(0)?, Some(call.int(1)?), call.int(2)?),
        _ => return Ok("".into()),
    };
    let direction = if end < start { -1 } else { 1 };
    let list = format::plain(&steps(
        start,
        end.saturating_add(direction),
        step.unwrap_or(direction),
    )?);
    Ok(list[1..list.len() - 1].into())
}
