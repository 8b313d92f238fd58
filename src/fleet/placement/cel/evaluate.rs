//! Compiling expressions, and running them on clusters.

use std::sync::{Arc, LazyLock};

use cel::extractors::This;
use cel::{Context, Env, ExecutionError, IdedExpr, RuntimeOptions, Value};
use rustc_hash::FxHashMap;

use super::inspect::{MATCHES, Problem, VARIABLE, inspect};
use super::pattern;
use super::signatures::is_operator;
use crate::fleet::snapshot::Cluster;
use crate::yaml::Text;

const LONGEST_EXPRESSION: usize = 10_000;
/// Far below the hub's cost limit, so that whatever finishes here would finish there.
const MOST_ITERATIONS: u64 = 20_000;

static ENVIRONMENT: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut env = Env::stdlib();
    env.add_extension(cel::extensions::strings)
        .and_then(|()| env.add_extension(cel::extensions::network))
        .expect("the libraries do not overlap");
    env.set_options(RuntimeOptions::default().with_max_iterations(MOST_ITERATIONS));
    Arc::new(env)
});

/// An expression that runs here as it would on the hub.
pub struct Expression {
    pub source: Text,
    /// The place of its program in [`Expressions`].
    index: usize,
}

/// The distinct expressions of a run.
#[derive(Default)]
pub struct Expressions {
    programs: Vec<IdedExpr>,
    indexes: FxHashMap<Text, usize>,
}

impl Expressions {
    pub fn compile(&mut self, source: &str) -> Result<Expression, Problem> {
        if !self.indexes.contains_key(source) {
            let program = program(source)?;
            self.indexes.insert(source.into(), self.programs.len());
            self.programs.push(program);
        }
        Ok(Expression {
            source: source.into(),
            index: self.indexes[source],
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

fn program(source: &str) -> Result<IdedExpr, Problem> {
    if source.len() > LONGEST_EXPRESSION {
        let why = format!("a CEL expression is longer than {LONGEST_EXPRESSION} bytes");
        return Err(Problem::Unknown(why));
    }
    let compiled = match ENVIRONMENT.compile(source) {
        // Only the hub's parser has names in backticks, and only ours has this macro.
        Err(_) if source.contains('`') => return Err(unlike_the_hub("a name in backticks")),
        Ok(_) if source.contains("existsOne") => return Err(unlike_the_hub("`existsOne`")),
        Err(_) => return Err(Problem::Invalid(format!("`{source}` is not valid CEL"))),
        Ok(compiled) => compiled,
    };
    let mut program = compiled.expression().clone();
    inspect(&mut program)?;
    Ok(program)
}

fn unlike_the_hub(what: &str) -> Problem {
    Problem::Unknown(format!(
        "CEL has {what}, which the hub may read differently"
    ))
}

/// Evaluates expressions on one cluster, each at most once.
pub struct Evaluator<'a> {
    expressions: &'a Expressions,
    cluster: &'a Cluster,
    /// Made on first use, since most placements have no CEL.
    context: Option<Context<'static, 'static>>,
    results: FxHashMap<usize, Option<bool>>,
}

impl Evaluator<'_> {
    /// Whether an expression holds; `None` if only the hub can tell.
    pub fn holds(&mut self, expression: &Expression) -> Option<bool> {
        if let Some(&known) = self.results.get(&expression.index) {
            return known;
        }
        let context = self.context.get_or_insert_with(|| context(self.cluster));
        let result = match context.resolve(&self.expressions.programs[expression.index]) {
            Ok(value) => Some(value == Value::Bool(true)),
            Err(error) if may_work_on_hub(&error) => None,
            // On the hub too, an error at run time is no match.
            Err(_) => Some(false),
        };
        self.results.insert(expression.index, result);
        result
    }
}

fn context(cluster: &Cluster) -> Context<'static, 'static> {
    let mut context = Context::with_env(ENVIRONMENT.clone());
    context
        .add_function(MATCHES, matches)
        .expect("no function has this name");
    let object = cel::to_value(cluster.view().for_cel()).unwrap_or(Value::Null);
    context.add_variable_from_value(VARIABLE, object);
    context
}

fn matches(This(text): This<Arc<String>>, pattern: Arc<String>) -> bool {
    pattern::compiled(&pattern).is_some_and(|regex| regex.is_match(&text))
}

/// Whether an error may come from a gap in the `cel` crate, and not from the expression.
fn may_work_on_hub(error: &ExecutionError) -> bool {
    match error {
        // To the hub, a field of what is no map is absent, and testing for it is no error.
        ExecutionError::NoSuchOverload(overload) => {
            !is_operator(overload.function()) || overload.function().contains(['.', '?'])
        }
        ExecutionError::UndeclaredReference(_)
        | ExecutionError::IterationBudgetExceeded { .. }
        | ExecutionError::InternalError(_)
        | ExecutionError::NotSupportedAsMethod { .. } => true,
        _ => false,
    }
}
