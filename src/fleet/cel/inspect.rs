//! Inspecting an expression before it runs. The `cel` crate lacks some of the hub's functions.

use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue};
use cel::{Env, IdedExpr};

use super::pattern;
use super::types::{DEEPEST, Mismatch, mismatch};

pub(super) const VARIABLE: &str = "managedCluster";

/// Stands in for `matches`, which would compile its pattern again for every cluster.
pub(super) const MATCHES: &str = "#matches";

/// Functions of the hub that are not evaluated here. A Placement that uses one stays valid.
const HUB_ONLY: &str = "scores parseJSON find findAll isSorted sum min max url isURL getScheme \
    getHost getHostname getPort getEscapedPath getQuery quantity isQuantity sign isGreaterThan \
    isLessThan compareTo asInteger isInteger asApproximateFloat add sub semver isSemver major \
    minor patch named validate";

/// Names that are types or namespaces of functions.
const NAMES: &str =
    "int uint double bool string bytes list map type null_type optional strings ip cidr format";

/// Why an expression does not run here.
pub enum Problem {
    /// The hub can run it, but this program cannot.
    NeedsHub(String),
    /// The hub may not even compile it.
    Unknown(String),
    /// The hub does not compile it.
    Invalid(String),
}

impl Problem {
    fn gravity(&self) -> u8 {
        match self {
            Self::NeedsHub(_) => 0,
            Self::Unknown(_) => 1,
            Self::Invalid(_) => 2,
        }
    }
}

pub(super) fn is_operator(function: &str) -> bool {
    !function.starts_with(char::is_alphabetic)
}

/// Readies an expression to run, or gives the gravest reason that it cannot.
pub(super) fn inspect(expression: &mut IdedExpr, env: &Env) -> Result<(), Problem> {
    let mut inspector = Inspector {
        env,
        variables: vec![VARIABLE.into()],
        gravest: None,
    };
    inspector.visit(expression, 0);
    match inspector.gravest {
        Some(problem) => Err(problem),
        None => Ok(()),
    }
}

struct Inspector<'a> {
    env: &'a Env,
    variables: Vec<String>,
    gravest: Option<Problem>,
}

impl Inspector<'_> {
    fn note(&mut self, found: Problem) {
        let gravest = self.gravest.as_ref();
        if gravest.is_none_or(|gravest| gravest.gravity() < found.gravity()) {
            self.gravest = Some(found);
        }
    }

    fn note_unknown(&mut self, why: impl Into<String>) {
        self.note(Problem::Unknown(why.into()));
    }

    fn visit(&mut self, expression: &mut IdedExpr, depth: usize) {
        if depth > DEEPEST {
            return self.note_unknown("a CEL expression is nested too deeply");
        }
        let outer_variables = self.variables.len();
        match &mut expression.expr {
            Expr::Ident(name) => self.check_name(name),
            Expr::Call(call) => self.check_call(call),
            Expr::Struct(_) => self.note_unknown("CEL builds a message"),
            Expr::Comprehension(each) => {
                self.variables.push(each.iter_var.clone());
                self.variables.push(each.accu_var.clone());
            }
            _ => {}
        }
        for child in children(&mut expression.expr) {
            self.visit(child, depth + 1);
        }
        self.variables.truncate(outer_variables);
    }

    fn check_name(&mut self, name: &str) {
        let is_variable = self.variables.iter().any(|variable| variable == name);
        if !is_variable && !is_among(name, NAMES) {
            self.note_unknown(format!("CEL uses the unknown name `{name}`"));
        }
    }

    fn check_call(&mut self, call: &mut CallExpr) {
        if let Some(Mismatch { given, needed }) = mismatch(call) {
            return self.note(Problem::Invalid(format!(
                "CEL has {given} where it needs {needed}, which the hub does not compile"
            )));
        }
        let function = call.func_name.as_str();
        if function == "matches" {
            return self.check_pattern(call);
        }
        if self.can_run(function) {
            return;
        }
        if is_among(function, HUB_ONLY) {
            let why = format!("CEL calls `{function}`, which only the hub can evaluate");
            self.note(Problem::NeedsHub(why));
        } else {
            self.note_unknown(format!("CEL calls the unknown function `{function}`"));
        }
    }

    fn check_pattern(&mut self, call: &mut CallExpr) {
        if let Some(argument) = call.args.last()
            && let Expr::Literal(LiteralValue::String(text)) = &argument.expr
            && pattern::compiled(text.inner()).is_some()
        {
            call.func_name = MATCHES.into();
        } else {
            self.note_unknown("CEL has a regular expression that Go may read differently");
        }
    }

    fn can_run(&self, function: &str) -> bool {
        let exists = |name: &str| self.env.function(name).is_some();
        let mut namespaces = NAMES.split(' ');
        is_operator(function)
            || exists(function)
            || namespaces.any(|namespace| exists(&format!("{namespace}.{function}")))
    }
}

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

fn children(expression: &mut Expr) -> Vec<&mut IdedExpr> {
    match expression {
        Expr::Call(call) => {
            let target = call.target.as_deref_mut();
            target.into_iter().chain(&mut call.args).collect()
        }
        Expr::Comprehension(each) => vec![
            &mut each.iter_range,
            &mut each.accu_init,
            &mut each.loop_cond,
            &mut each.loop_step,
            &mut each.result,
        ],
        Expr::Select(select) => vec![&mut select.operand],
        Expr::List(list) => list.elements.iter_mut().collect(),
        Expr::Map(map) => {
            let mut children = Vec::new();
            for entry in &mut map.entries {
                if let EntryExpr::MapEntry(pair) = &mut entry.expr {
                    children.extend([&mut pair.key, &mut pair.value]);
                }
            }
            children
        }
        _ => Vec::new(),
    }
}
