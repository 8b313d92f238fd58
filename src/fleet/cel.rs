//! CEL selectors. The `cel` crate lacks some of the hub's functions and all of its type checks, so an expression is
//! inspected first, and anything that might differ from the hub is undetermined.

use std::sync::Arc;

use cel::common::ast::{EntryExpr, Expr, LiteralValue};
use cel::{Context, Env, ExecutionError, IdedExpr, Program, RuntimeOptions, Value};
use rustc_hash::FxHashMap;

use super::Cluster;
use crate::yaml::Text;

const VARIABLE: &str = "managedCluster";
const LONGEST_EXPRESSION: usize = 10_000;
/// Far below the hub's cost limit, so that whatever finishes here would finish there.
const MOST_ITERATIONS: u64 = 20_000;

/// Functions of the hub that are not evaluated here. Using one leaves the rest of its Placement valid.
const HUB_ONLY: &str = "scores parseJSON find findAll isSorted sum min max url isURL getScheme getHost getHostname \
    getPort getEscapedPath getQuery quantity isQuantity sign isGreaterThan isLessThan compareTo asInteger isInteger \
    asApproximateFloat add sub semver isSemver major minor patch named validate";
/// Names that are types or namespaces of functions.
const NAMES: &str = "int uint double bool string bytes list map type null_type optional strings ip cidr format";

/// What is known about an expression before it runs.
pub(super) enum Compiled {
    /// The index to evaluate.
    Runs(usize),
    /// The hub can run it, but this program cannot.
    NeedsHub(String),
    /// The hub may not even compile it.
    Unknown(String),
    Invalid(String),
}

/// The distinct expressions of a run.
#[derive(Default)]
pub(super) struct Expressions {
    env: Option<Arc<Env>>,
    programs: Vec<Program>,
    indexes: FxHashMap<Text, usize>,
}

fn environment() -> Arc<Env> {
    let mut env = Env::stdlib();
    env.add_extension(cel::extensions::strings)
        .and_then(|()| env.add_extension(cel::extensions::network))
        .expect("the libraries do not overlap");
    env.set_options(RuntimeOptions::default().with_max_iterations(MOST_ITERATIONS));
    Arc::new(env)
}

impl Expressions {
    pub fn compile(&mut self, source: &str) -> Compiled {
        if let Some(&index) = self.indexes.get(source) {
            return Compiled::Runs(index);
        }
        if source.len() > LONGEST_EXPRESSION {
            return Compiled::Unknown(format!("a CEL expression is longer than {LONGEST_EXPRESSION} bytes"));
        }
        let env = self.env.get_or_insert_with(environment);
        let Ok(program) = env.compile(source) else { return Compiled::Invalid(format!("`{source}` is not valid CEL")) };
        let mut inspector = Inspector { env, scope: vec![VARIABLE], worst: None };
        inspector.visit(program.expression(), 0);
        inspector.worst.unwrap_or_else(|| {
            self.indexes.insert(source.into(), self.programs.len());
            self.programs.push(program);
            Compiled::Runs(self.programs.len() - 1)
        })
    }

    pub fn on<'a>(&'a self, cluster: &'a Cluster) -> Evaluator<'a> {
        Evaluator { expressions: self, cluster, context: None, results: FxHashMap::default() }
    }
}

/// Evaluates expressions on one cluster, each at most once.
pub(super) struct Evaluator<'a> {
    expressions: &'a Expressions,
    cluster: &'a Cluster,
    context: Option<Context<'static, 'static>>,
    results: FxHashMap<usize, Option<bool>>,
}

impl Evaluator<'_> {
    /// Whether an expression holds; `None` if only the hub can tell.
    pub fn holds(&mut self, index: usize) -> Option<bool> {
        let context = self.context.get_or_insert_with(|| {
            let mut context = Context::with_env(self.expressions.env.clone().unwrap_or_else(environment));
            // The hub's struct always has these, even where an export leaves them out.
            let mut object = self.cluster.object.clone();
            for path in [&["spec"][..], &["status"], &["status", "conditions"]] {
                if path.iter().try_fold(&object, |node, key| node.get(key)).is_none() {
                    object = object.with_path(
                        path,
                        if path.len() == 1 {
                            crate::map! {}
                        } else {
                            crate::yaml::Node::null()
                        },
                    );
                }
            }
            context.add_variable_from_value(VARIABLE, cel::to_value(&object).unwrap_or(Value::Null));
            context
        });
        *self.results.entry(index).or_insert_with(|| match self.expressions.programs[index].execute(context) {
            Ok(value) => Some(value == Value::Bool(true)),
            Err(ExecutionError::NoSuchOverload(error)) if !is_operator(error.function()) => None,
            Err(ExecutionError::UndeclaredReference(_) | ExecutionError::IterationBudgetExceeded { .. }) => None,
            Err(ExecutionError::InternalError(_) | ExecutionError::NotSupportedAsMethod { .. }) => None,
            // On the hub too, an error at run time is no match.
            Err(_) => Some(false),
        })
    }
}

fn is_operator(function: &str) -> bool {
    !function.starts_with(char::is_alphabetic)
}

struct Inspector<'a> {
    env: &'a Env,
    scope: Vec<&'a str>,
    worst: Option<Compiled>,
}

impl<'a> Inspector<'a> {
    fn note(&mut self, found: Compiled) {
        let rank = |compiled: &Compiled| {
            matches!(compiled, Compiled::Unknown(_)) as u8 + 2 * matches!(compiled, Compiled::Invalid(_)) as u8
        };
        if self.worst.as_ref().is_none_or(|worst| rank(worst) < rank(&found)) {
            self.worst = Some(found);
        }
    }

    fn visit(&mut self, expression: &'a IdedExpr, depth: usize) {
        if depth > 100 {
            return self.note(Compiled::Unknown("a CEL expression is nested too deeply".into()));
        }
        let outer_scope = self.scope.len();
        let children: Vec<&IdedExpr> = match &expression.expr {
            Expr::Ident(name) if !self.scope.contains(&&**name) && !NAMES.split(' ').any(|known| known == name) => {
                return self.note(Compiled::Unknown(format!("CEL uses the unknown name `{name}`")));
            }
            Expr::Call(call) => {
                self.call(&call.func_name, &call.args);
                call.target.as_deref().into_iter().chain(&call.args).collect()
            }
            Expr::Comprehension(loop_) => {
                self.scope.extend([&*loop_.iter_var, &*loop_.accu_var]);
                vec![&loop_.iter_range, &loop_.accu_init, &loop_.loop_cond, &loop_.loop_step, &loop_.result]
            }
            Expr::Select(select) => vec![&select.operand],
            Expr::List(list) => list.elements.iter().collect(),
            Expr::Map(map) => {
                let pairs = map.entries.iter().filter_map(|entry| match &entry.expr {
                    EntryExpr::MapEntry(pair) => Some([&pair.key, &pair.value]),
                    EntryExpr::StructField(_) => None,
                });
                pairs.flatten().collect()
            }
            Expr::Struct(_) => return self.note(Compiled::Unknown("CEL builds a message".into())),
            _ => Vec::new(),
        };
        children.into_iter().for_each(|child| self.visit(child, depth + 1));
        self.scope.truncate(outer_scope);
    }

    fn call(&mut self, function: &str, arguments: &[IdedExpr]) {
        let is_namespaced = |namespace: &str| self.env.function(&format!("{namespace}.{function}")).is_some();
        if matches!(function, "_<_" | "_<=_" | "_>_" | "_>=_" | "_==_" | "_!=_")
            && let [Some(left), Some(right)] = arguments.iter().map(static_type).collect::<Vec<_>>()[..]
            && left != right
        {
            self.note(Compiled::Invalid(format!("CEL compares {left} with {right}, which the hub does not compile")));
        } else if is_operator(function) || self.env.function(function).is_some() || NAMES.split(' ').any(is_namespaced)
        {
        } else if HUB_ONLY.split(' ').any(|known| known == function) {
            self.note(Compiled::NeedsHub(format!("CEL calls `{function}`, which only the hub can evaluate")));
        } else {
            self.note(Compiled::Unknown(format!("CEL calls the unknown function `{function}`")));
        }
    }
}

/// The type of an expression, where that is plain without knowing the cluster.
fn static_type(expression: &IdedExpr) -> Option<&'static str> {
    match &expression.expr {
        Expr::Literal(LiteralValue::Int(_)) => Some("int"),
        Expr::Literal(LiteralValue::UInt(_)) => Some("uint"),
        Expr::Literal(LiteralValue::Double(_)) => Some("double"),
        Expr::Literal(LiteralValue::String(_)) => Some("string"),
        Expr::Literal(LiteralValue::Boolean(_)) => Some("bool"),
        Expr::Call(call) if call.func_name == "size" => Some("int"),
        Expr::Call(call) => {
            ["int", "uint", "double", "string", "bool"].into_iter().find(|name| *name == call.func_name)
        }
        _ => None,
    }
}
