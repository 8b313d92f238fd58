//! Checking an expression before it runs, as `CELSelector.Compile` (ocm v1.3.1) does on the hub.
//! Only what is known to give the hub's answer runs here.

use cel::IdedExpr;
use cel::common::ast::{
    CallExpr, ComprehensionExpr, EntryExpr, Expr, LiteralValue, MapExpr, SelectExpr,
};

use super::pattern;
use super::signatures::{CallMismatch, is_among, result_type};
use super::types::{BOOL, CelType, NULL, STRING};

/// Expressions are followed this deep, which keeps the stack small.
const DEEPEST: usize = 100;

pub(super) const VARIABLE: &str = "managedCluster";

/// Stands in for `matches`, which would compile its pattern again for every cluster.
pub(super) const MATCHES: &str = "#matches";

/// Functions of the hub that are not evaluated here. A Placement that uses one stays valid.
const HUB_ONLY: &str = "scores parseJSON find findAll isSorted sum min max url isURL getScheme \
    getHost getHostname getPort getEscapedPath getQuery quantity isQuantity sign isGreaterThan \
    isLessThan compareTo asInteger isInteger asApproximateFloat add sub semver isSemver major \
    minor patch named validate timestamp duration";

/// Why an expression does not run here.
pub enum Problem {
    /// The hub can run the expression, but this program cannot.
    NeedsHub(String),
    /// The hub may not even compile the expression.
    Unknown(String),
    /// The hub does not compile the expression.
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

/// Readies an expression to run, or gives the gravest reason that it cannot.
pub(super) fn inspect(expression: &mut IdedExpr) -> Result<(), Problem> {
    let mut inspector = Inspector {
        variables: vec![(VARIABLE.into(), CelType::map(STRING, CelType::Dyn))],
        depth: 0,
        has_met_loop: false,
        gravest: None,
    };
    inspector.visit(expression);
    match inspector.gravest {
        Some(problem) => Err(problem),
        None => Ok(()),
    }
}

struct Inspector {
    variables: Vec<(String, CelType)>,
    depth: usize,
    has_met_loop: bool,
    gravest: Option<Problem>,
}

impl Inspector {
    /// Records a problem, and returns `dyn` so that the same mistake causes no further one.
    fn note(&mut self, found: Problem) -> CelType {
        let gravest = self.gravest.as_ref();
        if gravest.is_none_or(|gravest| gravest.gravity() < found.gravity()) {
            self.gravest = Some(found);
        }
        CelType::Dyn
    }

    fn note_unknown(&mut self, why: impl Into<String>) -> CelType {
        self.note(Problem::Unknown(why.into()))
    }

    fn note_invalid(&mut self, what: String) -> CelType {
        let why = format!("CEL {what}, which the hub does not compile");
        self.note(Problem::Invalid(why))
    }

    fn visit(&mut self, expression: &mut IdedExpr) -> CelType {
        if self.depth > DEEPEST {
            return self.note_unknown("a CEL expression is nested too deeply");
        }
        self.depth += 1;
        let found = match &mut expression.expr {
            Expr::Literal(literal) => literal_type(literal),
            Expr::Ident(name) => self.visit_name(name),
            Expr::Select(select) => self.visit_field(select),
            Expr::Call(call) => self.visit_call(call),
            Expr::Comprehension(each) => self.visit_loop(each),
            Expr::List(list) if list.optional_indices.is_empty() => {
                let items = list.elements.iter_mut().map(|item| self.visit(item));
                CelType::list(CelType::of_items(items))
            }
            Expr::Map(map) => self.visit_map(map),
            _ => self.note_unknown("CEL builds a value that is not worked out here"),
        };
        self.depth -= 1;
        found
    }

    fn visit_name(&mut self, name: &str) -> CelType {
        match self.variables.iter().rfind(|(known, _)| known == name) {
            Some((_, found)) => found.clone(),
            None => self.note_unknown(format!("CEL uses the unknown name `{name}`")),
        }
    }

    fn visit_field(&mut self, select: &mut SelectExpr) -> CelType {
        let field = match self.visit(&mut select.operand) {
            CelType::Dyn | CelType::Open => CelType::Dyn,
            CelType::Map(_, value) => *value,
            CelType::Optional(inner) if *inner == CelType::Dyn => CelType::Optional(inner),
            CelType::Optional(_) => self.note_unknown("CEL reads a field of an optional"),
            other => self.note_invalid(format!("reads the field `{}` of {other}", select.field)),
        };
        if select.test { BOOL } else { field }
    }

    fn visit_map(&mut self, map: &mut MapExpr) -> CelType {
        let (mut keys, mut values) = (Vec::new(), Vec::new());
        for entry in &mut map.entries {
            match &mut entry.expr {
                EntryExpr::MapEntry(pair) if !pair.optional => {
                    keys.push(self.visit(&mut pair.key));
                    values.push(self.visit(&mut pair.value));
                }
                _ => return self.note_unknown("CEL builds a map with optional entries"),
            }
        }
        if keys.iter().any(|key| *key != STRING) {
            return self.note_unknown("CEL builds a map whose keys may not be strings");
        }
        CelType::map(CelType::of_items(keys), CelType::of_items(values))
    }

    /// What `all`, `exists`, `exists_one`, `map` and `filter` are expanded to.
    fn visit_loop(&mut self, each: &mut ComprehensionExpr) -> CelType {
        let item = match self.visit(&mut each.iter_range) {
            CelType::Dyn | CelType::Open => CelType::Dyn,
            CelType::List(item) | CelType::Map(item, _) => *item,
            other => self.note_invalid(format!("loops over {other}")),
        };
        let start = self.visit(&mut each.accu_init);
        self.has_met_loop = true;
        let outer_variables = self.variables.len();
        self.variables.push((each.accu_var.clone(), start));
        self.variables.push((each.iter_var.clone(), item));
        self.visit(&mut each.loop_cond);
        // `map` and `filter` start with an empty list, whose items get their type in the step.
        let appended = self.visit(&mut each.loop_step);
        let result = self.visit(&mut each.result);
        self.variables.truncate(outer_variables);
        if matches!(result, CelType::List(_)) {
            appended
        } else {
            result
        }
    }

    fn visit_call(&mut self, call: &mut CallExpr) -> CelType {
        let operands = call.target.as_deref_mut().into_iter().chain(&mut call.args);
        let arguments = Vec::from_iter(operands.map(|operand| self.visit(operand)));
        let function = call.func_name.clone();
        if is_unusual(call, &arguments) {
            return self
                .note_unknown("CEL has an operation that may give another result on the hub");
        }
        let dot = if call.target.is_some() { "." } else { "" };
        match result_type(&format!("{dot}{function}"), &arguments) {
            Ok(_) if function == "matches" => self.check_pattern(call),
            Ok(CelType::Dyn) if function == "_?._" => CelType::Optional(CelType::Dyn.into()),
            Ok(result) => result,
            // From the first loop on, the hub lets numbers of different types be compared.
            Err(CallMismatch::Refused) if self.has_met_loop && function.contains(['<', '>']) => {
                self.note_unknown("CEL compares values of different types")
            }
            Err(CallMismatch::Refused) => {
                let name = function.replace(['_', '@'], "");
                let types = Vec::from_iter(arguments.iter().map(CelType::to_string));
                self.note_invalid(format!("applies `{name}` to {}", types.join(" and ")))
            }
            Err(CallMismatch::Unlisted) if is_among(&function, HUB_ONLY) => {
                let why = format!("CEL calls `{function}`, which only the hub can evaluate");
                self.note(Problem::NeedsHub(why))
            }
            Err(CallMismatch::Unlisted) => self.note_unknown(format!(
                "CEL calls `{function}` in a form that is not known here"
            )),
        }
    }

    fn check_pattern(&mut self, call: &mut CallExpr) -> CelType {
        if let Some(argument) = call.args.last()
            && let Expr::Literal(LiteralValue::String(text)) = &argument.expr
            && pattern::compiled(text.inner()).is_some()
        {
            call.func_name = MATCHES.into();
        } else {
            self.note_unknown("CEL has a regular expression that Go may read differently");
        }
        BOOL
    }
}

/// Whether an operation is one on which the `cel` crate and the hub are known to disagree.
fn is_unusual(call: &CallExpr, arguments: &[CelType]) -> bool {
    match call.func_name.as_str() {
        "_==_" | "_!=_" => arguments
            .iter()
            .any(|it| matches!(it, CelType::Optional(_))),
        "_[_]" if matches!(arguments.first(), Some(CelType::Optional(_))) => true,
        // The hub evaluates the alternative only if it needs it, so one that may fail differs.
        "orValue" => call.args.iter().any(|it| !is_constant(&it.expr)),
        // Division may give NaN, which the crate and the hub order differently.
        "_/_" if arguments.contains(&CelType::Simple("double")) => true,
        _ => arguments.contains(&NULL),
    }
}

fn is_constant(expression: &Expr) -> bool {
    match expression {
        Expr::Literal(_) => true,
        Expr::List(list) => list.elements.is_empty(),
        Expr::Map(map) => map.entries.is_empty(),
        _ => false,
    }
}

fn literal_type(literal: &LiteralValue) -> CelType {
    match literal {
        LiteralValue::Boolean(_) => BOOL,
        LiteralValue::Bytes(_) => CelType::Simple("bytes"),
        LiteralValue::Double(_) => CelType::Simple("double"),
        LiteralValue::Int(_) => CelType::Simple("int"),
        LiteralValue::Null => NULL,
        LiteralValue::String(_) => STRING,
        LiteralValue::UInt(_) => CelType::Simple("uint"),
    }
}
