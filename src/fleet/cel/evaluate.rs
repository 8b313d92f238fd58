//! Running CEL selectors. Whatever might differ from the hub's answer is undetermined.

use std::sync::Arc;

use cel::extractors::This;
use cel::{Context, Env, ExecutionError, IdedExpr, RuntimeOptions, Value};
use rustc_hash::FxHashMap;

use super::inspect::{Compiled, MATCHES, VARIABLE, compiled, inspect, is_operator};
use crate::fleet::Cluster;
use crate::yaml::Text;

const LONGEST_EXPRESSION: usize = 10_000;
/// Far below the hub's cost limit, so that whatever finishes here would finish there.
const MOST_ITERATIONS: u64 = 20_000;

/// The distinct expressions of a run.
#[derive(Default)]
pub(in crate::fleet) struct Expressions {
    env: Option<Arc<Env>>,
    programs: Vec<IdedExpr>,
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
            return Compiled::Unknown(format!(
                "a CEL expression is longer than {LONGEST_EXPRESSION} bytes"
            ));
        }
        let env = self.env.get_or_insert_with(environment);
        let Ok(program) = env.compile(source) else {
            return Compiled::Invalid(format!("`{source}` is not valid CEL"));
        };
        let mut program = program.expression().clone();
        inspect(&mut program, env).unwrap_or_else(|| {
            self.indexes.insert(source.into(), self.programs.len());
            self.programs.push(program);
            Compiled::Runs(self.programs.len() - 1)
        })
    }

    pub fn on<'a>(&'a self, cluster: &'a Cluster) -> Evaluator<'a> {
        Evaluator {
            expressions: self,
            cluster,
            context: None,
            results: FxHashMap::default(),
        }
    }
}

/// Evaluates expressions on one cluster, each at most once.
pub(in crate::fleet) struct Evaluator<'a> {
    expressions: &'a Expressions,
    cluster: &'a Cluster,
    context: Option<Context<'static, 'static>>,
    results: FxHashMap<usize, Option<bool>>,
}

impl Evaluator<'_> {
    /// Whether an expression holds; `None` if only the hub can tell.
    pub fn holds(&mut self, index: usize) -> Option<bool> {
        let context = self.context.get_or_insert_with(|| {
            let mut context =
                Context::with_env(self.expressions.env.clone().unwrap_or_else(environment));
            // The hub's struct always has these, even where an export leaves them out.
            let mut object = self.cluster.object.clone();
            for path in [&["spec"][..], &["status"], &["status", "conditions"]] {
                if path
                    .iter()
                    .try_fold(&object, |node, key| node.get(key))
                    .is_none()
                {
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
            let matches = |This(text): This<Arc<String>>, pattern: Arc<String>| {
                compiled(&pattern).is_some_and(|regex| regex.is_match(&text))
            };
            context
                .add_function(MATCHES, matches)
                .expect("no function has this name");
            context
                .add_variable_from_value(VARIABLE, cel::to_value(&object).unwrap_or(Value::Null));
            context
        });
        *self.results.entry(index).or_insert_with(|| {
            match context.resolve(&self.expressions.programs[index]) {
                Ok(value) => Some(value == Value::Bool(true)),
                Err(ExecutionError::NoSuchOverload(error)) if !is_operator(error.function()) => {
                    None
                }
                Err(
                    ExecutionError::UndeclaredReference(_)
                    | ExecutionError::IterationBudgetExceeded { .. },
                ) => None,
                Err(
                    ExecutionError::InternalError(_) | ExecutionError::NotSupportedAsMethod { .. },
                ) => None,
                // On the hub too, an error at run time is no match.
                Err(_) => Some(false),
            }
        })
    }
}
