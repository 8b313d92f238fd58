//! Inspecting CEL before it runs. The `cel` crate lacks some of the hub's functions and all of its type checks.

use std::sync::{Arc, LazyLock};

use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue};
use cel::{Env, IdedExpr};
use regex::Regex;

use crate::work::Memo;
use crate::yaml::Text;

pub(in crate::fleet) const VARIABLE: &str = "managedCluster";

/// Functions of the hub that are not evaluated here. Using one leaves the rest of its Placement valid.
const HUB_ONLY: &str = "scores parseJSON find findAll isSorted sum min max url isURL getScheme getHost getHostname \
    getPort getEscapedPath getQuery quantity isQuantity sign isGreaterThan isLessThan compareTo asInteger isInteger \
    asApproximateFloat add sub semver isSemver major minor patch named validate";
/// Names that are types or namespaces of functions.
const NAMES: &str =
    "int uint double bool string bytes list map type null_type optional strings ip cidr format";

/// What is known about an expression before it runs.
pub(in crate::fleet) enum Compiled {
    /// The index to evaluate.
    Runs(usize),
    /// The hub can run it, but this program cannot.
    NeedsHub(String),
    /// The hub may not even compile it.
    Unknown(String),
    Invalid(String),
}

pub(in crate::fleet) fn is_operator(function: &str) -> bool {
    !function.starts_with(char::is_alphabetic)
}

/// Stands in for `matches`, which would compile its pattern again for every cluster.
pub(in crate::fleet) const MATCHES: &str = "#matches";

/// A pattern, if it is one that Go and Rust read alike.
pub(in crate::fleet) fn compiled(pattern: &str) -> Option<Arc<Regex>> {
    static PATTERNS: LazyLock<Memo<Text, Option<Arc<Regex>>>> = LazyLock::new(Memo::default);
    PATTERNS.once(pattern.into(), || {
        let plain = pattern
            .replace("(?:", "(")
            .replace("(?i)", "")
            .replace("[[:", "[");
        let has_nested_class = plain.split(']').any(|part| part.matches('[').count() > 1);
        let differs = has_nested_class
            || ["(?", "&&", "--", "~~", "**", "++", "\\<", "\\>", "\\u"]
                .iter()
                .any(|syntax| plain.contains(syntax));
        // Go's classes are ASCII.
        let ascii = [("\\w", "[0-9A-Za-z_]"), ("\\d", "[0-9]")]
            .iter()
            .fold(pattern.to_string(), |text, (class, set)| {
                text.replace(class, set)
            });
        let usable = if pattern.contains("\\\\") {
            pattern
        } else {
            &ascii
        };
        Regex::new(pattern)
            .and_then(|_| Regex::new(usable))
            .ok()
            .filter(|_| !differs)
            .map(Arc::new)
    })
}

/// What keeps an expression from running as it would on the hub, if anything does. Also readies it to run.
pub(in crate::fleet) fn inspect(expression: &mut IdedExpr, env: &Env) -> Option<Compiled> {
    let mut inspector = Inspector {
        env,
        scope: vec![VARIABLE.into()],
        worst: None,
    };
    inspector.visit(expression, 0);
    inspector.worst
}

struct Inspector<'a> {
    env: &'a Env,
    scope: Vec<String>,
    worst: Option<Compiled>,
}

impl Inspector<'_> {
    fn note(&mut self, found: Compiled) {
        let rank = |compiled: &Compiled| match compiled {
            Compiled::Runs(_) | Compiled::NeedsHub(_) => 0,
            Compiled::Unknown(_) => 1,
            Compiled::Invalid(_) => 2,
        };
        if self
            .worst
            .as_ref()
            .is_none_or(|worst| rank(worst) < rank(&found))
        {
            self.worst = Some(found);
        }
    }

    fn visit(&mut self, expression: &mut IdedExpr, depth: usize) {
        if depth > 100 {
            return self.note(Compiled::Unknown(
                "a CEL expression is nested too deeply".into(),
            ));
        }
        let outer_scope = self.scope.len();
        let children: Vec<&mut IdedExpr> = match &mut expression.expr {
            Expr::Ident(name)
                if !self.scope.contains(name) && !NAMES.split(' ').any(|known| known == name) =>
            {
                return self.note(Compiled::Unknown(format!(
                    "CEL uses the unknown name `{name}`"
                )));
            }
            Expr::Call(call) => {
                self.call(call);
                call.target
                    .as_deref_mut()
                    .into_iter()
                    .chain(&mut call.args)
                    .collect()
            }
            Expr::Comprehension(each) => {
                self.scope
                    .extend([each.iter_var.clone(), each.accu_var.clone()]);
                vec![
                    &mut each.iter_range,
                    &mut each.accu_init,
                    &mut each.loop_cond,
                    &mut each.loop_step,
                    &mut each.result,
                ]
            }
            Expr::Select(select) => vec![&mut select.operand],
            Expr::List(list) => list.elements.iter_mut().collect(),
            Expr::Map(map) => {
                let pairs = map
                    .entries
                    .iter_mut()
                    .filter_map(|entry| match &mut entry.expr {
                        EntryExpr::MapEntry(pair) => Some([&mut pair.key, &mut pair.value]),
                        EntryExpr::StructField(_) => None,
                    });
                pairs.flatten().collect()
            }
            Expr::Struct(_) => return self.note(Compiled::Unknown("CEL builds a message".into())),
            _ => Vec::new(),
        };
        children
            .into_iter()
            .for_each(|child| self.visit(child, depth + 1));
        self.scope.truncate(outer_scope);
    }

    fn call(&mut self, call: &mut CallExpr) {
        let function = call.func_name.as_str();
        let is_namespaced = |namespace: &str| {
            self.env
                .function(&format!("{namespace}.{function}"))
                .is_some()
        };
        let is_known = is_operator(function)
            || self.env.function(function).is_some()
            || NAMES.split(' ').any(is_namespaced);
        if let Some((left, right)) = mismatch(call) {
            self.note(Compiled::Invalid(format!(
                "CEL has {left} where it needs {right}, which the hub does not compile"
            )));
        } else if function == "matches" {
            match call.args.last().map(|pattern| &pattern.expr) {
                Some(Expr::Literal(LiteralValue::String(pattern)))
                    if compiled(pattern.inner()).is_some() =>
                {
                    call.func_name = MATCHES.into()
                }
                _ => self.note(Compiled::Unknown(
                    "CEL has a regular expression that Go may read differently".into(),
                )),
            }
        } else if !is_known && HUB_ONLY.split(' ').any(|known| known == function) {
            self.note(Compiled::NeedsHub(format!(
                "CEL calls `{function}`, which only the hub can evaluate"
            )));
        } else if !is_known {
            self.note(Compiled::Unknown(format!(
                "CEL calls the unknown function `{function}`"
            )));
        }
    }
}

const COMPARISONS: [&str; 6] = ["_<_", "_<=_", "_>_", "_>=_", "_==_", "_!=_"];
const ARITHMETIC: [&str; 5] = ["_+_", "_-_", "_*_", "_/_", "_%_"];
const STRING_TESTS: [&str; 4] = ["startsWith", "endsWith", "contains", "matches"];

/// The type that an argument has and the one that it needs, where the two plainly differ.
fn mismatch(call: &CallExpr) -> Option<(&'static str, &'static str)> {
    let function = call.func_name.as_str();
    let (given, needed) = match &call.args[..] {
        [left, right] if COMPARISONS.contains(&function) || ARITHMETIC.contains(&function) => {
            (right, static_type(left, 0)?)
        }
        [
            left,
            IdedExpr {
                expr: Expr::List(list),
                ..
            },
        ] if function == "@in" => (left, static_type(list.elements.first()?, 0)?),
        [only] if STRING_TESTS.contains(&function) => (only, "string"),
        _ => return None,
    };
    Some((static_type(given, 0)?, needed)).filter(|(given, needed)| given != needed)
}

/// The type of an expression, where that is plain without knowing the cluster.
fn static_type(expression: &IdedExpr, depth: usize) -> Option<&'static str> {
    match &expression.expr {
        Expr::Literal(LiteralValue::Int(_)) => Some("int"),
        Expr::Literal(LiteralValue::UInt(_)) => Some("uint"),
        Expr::Literal(LiteralValue::Double(_)) => Some("double"),
        Expr::Literal(LiteralValue::String(_)) => Some("string"),
        Expr::Literal(LiteralValue::Boolean(_)) => Some("bool"),
        Expr::Call(call) => match call.func_name.as_str() {
            "size" => Some("int"),
            name if COMPARISONS.contains(&name) || STRING_TESTS.contains(&name) => Some("bool"),
            name if ARITHMETIC.contains(&name) && depth < 100 => call
                .args
                .iter()
                .find_map(|argument| static_type(argument, depth + 1)),
            name => ["int", "uint", "double", "string", "bool"]
                .into_iter()
                .find(|known| *known == name),
        },
        _ => None,
    }
}
