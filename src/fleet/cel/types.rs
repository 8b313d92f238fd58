//! The plainest of the hub's type checks. The `cel` crate has none.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, Expr, LiteralValue};

/// Expressions are followed this deep, which keeps the stack small.
pub(super) const DEEPEST: usize = 100;

const COMPARISONS: [&str; 6] = ["_<_", "_<=_", "_>_", "_>=_", "_==_", "_!=_"];
const ARITHMETIC: [&str; 5] = ["_+_", "_-_", "_*_", "_/_", "_%_"];
const STRING_TESTS: [&str; 4] = ["startsWith", "endsWith", "contains", "matches"];
const CONVERSIONS: [&str; 5] = ["int", "uint", "double", "string", "bool"];

/// The type that an argument has, and the one that it needs.
pub(super) struct Mismatch {
    pub given: &'static str,
    pub needed: &'static str,
}

/// An argument whose type is plainly wrong, if there is one.
pub(super) fn mismatch(call: &CallExpr) -> Option<Mismatch> {
    let function = call.func_name.as_str();
    let (argument, needed) = match &call.args[..] {
        [left, right] if COMPARISONS.contains(&function) || ARITHMETIC.contains(&function) => {
            (right, static_type(left, 0)?)
        }
        [item, list] if function == "@in" => (item, item_type(list)?),
        [only] if STRING_TESTS.contains(&function) => (only, "string"),
        _ => return None,
    };
    let given = static_type(argument, 0)?;
    (given != needed).then_some(Mismatch { given, needed })
}

fn item_type(expression: &IdedExpr) -> Option<&'static str> {
    match &expression.expr {
        Expr::List(list) => static_type(list.elements.first()?, 0),
        _ => None,
    }
}

/// The type of an expression, where that is plain without knowing the cluster.
fn static_type(expression: &IdedExpr, depth: usize) -> Option<&'static str> {
    match &expression.expr {
        Expr::Literal(LiteralValue::Int(_)) => Some("int"),
        Expr::Literal(LiteralValue::UInt(_)) => Some("uint"),
        Expr::Literal(LiteralValue::Double(_)) => Some("double"),
        Expr::Literal(LiteralValue::String(_)) => Some("string"),
        Expr::Literal(LiteralValue::Boolean(_)) => Some("bool"),
        Expr::Call(call) => result_type(call, depth),
        _ => None,
    }
}

fn result_type(call: &CallExpr, depth: usize) -> Option<&'static str> {
    let function = call.func_name.as_str();
    if function == "size" {
        Some("int")
    } else if COMPARISONS.contains(&function) || STRING_TESTS.contains(&function) {
        Some("bool")
    } else if ARITHMETIC.contains(&function) && depth < DEEPEST {
        let mut arguments = call.args.iter();
        arguments.find_map(|argument| static_type(argument, depth + 1))
    } else {
        CONVERSIONS.into_iter().find(|name| *name == function)
    }
}
