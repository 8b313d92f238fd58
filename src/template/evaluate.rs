//! The state of a run, and the values of its pipelines.

use std::ops::Range;

use super::call::{self, Call, Function};
use super::dialect::Dialect;
use super::fault::{Evaluated, Fault};
use super::functions;
use super::host::{Host, Supposition};
use super::limits::{self, MAX_DEPTH};
use super::meter;
use super::note::{Concern, Note, quoted, redact};
use super::output::Output;
use super::steps;
use super::syntax::{Operand, Pipeline, Term};
use super::value::{Data, Type, Value, Why};

/// The steps that building the message of a fault costs.
const FAULT_COST: usize = 4;

/// Why a run, or a supposed part of it, goes no further.
#[derive(PartialEq)]
pub enum Stop {
    Failed,
    /// It was skipped or went past a limit, which ends suppositions too.
    Ended,
}

pub type Running<T> = Result<T, Stop>;

pub struct Machine<'a> {
    pub host: Host<'a>,
    pub output: Output,
    /// The error at which the real controller stops.
    pub failure: Option<Note>,
    /// Whether the output has, or lacks, text under a condition that is unknown.
    pub has_guessed: bool,
    pub variables: Vec<(&'a str, Value)>,
    /// The variables before this one belong to the callers of the current template.
    pub first_variable: usize,
    pub depth: usize,
}

impl<'a> Machine<'a> {
    /// Deals with a fault. After a mistake the run goes on, to find the others.
    pub fn settle(&mut self, result: Evaluated, at: &Range<usize>) -> Running<Value> {
        if result.is_err() {
            steps::count_steps(FAULT_COST);
        }
        let note = match result {
            Ok(value) => return Ok(value),
            Err(Fault::Unknown(why)) => return Ok(Data::Unknown(why, Type::Any).into()),
            Err(Fault::Error(note)) => note.at(at.clone()),
        };
        let concern = note.concern.clone();
        if let Some(supposition) = self.host.supposition.clone() {
            self.host.cast_doubt(&supposition.why);
        }
        if self.host.is_certain() && self.failure.is_none() {
            self.failure = Some(note);
        } else if concern == Concern::Mistake
            || (concern == Concern::Limit && self.depth <= MAX_DEPTH)
        {
            // The depth limit does not count here, as recursion on unknown data always reaches it.
            self.host.note(note);
        }
        match concern {
            Concern::Mistake => Ok(Value::unknown("it has a mistake", Type::Any)),
            Concern::Limit => Err(Stop::Ended),
            _ => Err(Stop::Failed),
        }
    }

    /// The same for work that can only go past a limit.
    pub fn within_limits(&mut self, result: Evaluated<()>, at: &Range<usize>) -> Running<()> {
        if let Err(fault) = result {
            self.settle(Err(fault), at)?;
        }
        Ok(())
    }

    pub fn spend(&mut self, steps: usize, at: &Range<usize>) -> Running<()> {
        let spent = meter::spend(steps);
        self.within_limits(spent, at)
    }

    pub fn descend<T>(
        &mut self,
        at: &Range<usize>,
        work: impl FnOnce(&mut Self) -> Running<T>,
    ) -> Running<T> {
        if self.depth > MAX_DEPTH {
            self.within_limits(Err(Fault::too_deep()), at)?;
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    /// Does work that the controller may or may not do. `None` means that it would fail there.
    pub fn suppose<T>(
        &mut self,
        why: &Why,
        work: impl FnOnce(&mut Self) -> Running<T>,
    ) -> Running<Option<T>> {
        let outer = self.host.supposition.replace(Supposition {
            why: why.clone(),
            variables: self.variables.len(),
            first_map: limits::next_serial(),
        });
        let result = work(self);
        self.host.supposition = outer;
        match result {
            Ok(value) => Ok(Some(value)),
            Err(Stop::Failed) => Ok(None),
            Err(Stop::Ended) => Err(Stop::Ended),
        }
    }

    /// The value of a pipeline, which its variables get too.
    pub fn pipeline(&mut self, pipeline: &'a Pipeline, dot: &Value) -> Running<Value> {
        let mut value = None;
        if pipeline.is_unreadable {
            value = Some(Value::unknown(
                "a part of the template is undetermined",
                Type::Any,
            ));
        } else {
            for command in &pipeline.commands {
                let mut result = self.operand(&command[0], &command[1..], value, dot)?;
                if matches!(result.data, Data::Nil) {
                    result.data = Data::Missing;
                }
                value = Some(result);
            }
        }
        let value = value.unwrap_or_else(Value::missing);
        for name in &pipeline.variables {
            if pipeline.assigns {
                self.assign(name, value.clone(), &pipeline.at)?;
            } else {
                self.variables.push((name, value.clone()));
            }
        }
        Ok(value)
    }

    fn find_variable(&mut self, name: &str) -> Evaluated<usize> {
        let visible = &self.variables[self.first_variable..];
        let found = visible.iter().rev().position(|(known, _)| *known == name);
        let compared = found.unwrap_or(visible.len()) + 1;
        steps::count_bytes(compared * (4 + name.len() / 4));
        let Some(distance) = found else {
            let message = format!("the variable {} is not declared here", quoted(name));
            return Err(Fault::mistake(message, "declare it with `:=` first"));
        };
        Ok(self.variables.len() - 1 - distance)
    }

    pub fn assign(&mut self, name: &str, mut value: Value, at: &Range<usize>) -> Running<()> {
        let index = match self.find_variable(name) {
            Ok(index) => index,
            Err(fault) => return self.settle(Err(fault), at).map(drop),
        };
        if let Some(supposition) = self.host.supposition.clone()
            && index < supposition.variables
        {
            let old = self.variables[index].1.clone();
            if !matches!(old.data, Data::Unknown(_, Type::Any)) {
                self.host.spoiled_variables.push(index);
            }
            // The variable may hold the old or the new value, so a later change could hit either.
            for candidate in [&old, &value] {
                if let Data::Map(map) = &candidate.data
                    && map.of_type == Type::Map
                    && map.serial < supposition.first_map
                {
                    self.host.spoil(map, &supposition.why);
                }
            }
            value = Value::from(Data::Unknown(supposition.why, Type::Any)).marked(value.marks);
        }
        self.variables[index].1 = value;
        Ok(())
    }

    /// The value of an operand. The arguments go to its last field, or else to its function.
    fn operand(
        &mut self,
        operand: &'a Operand,
        arguments: &'a [Operand],
        piped: Option<Value>,
        dot: &Value,
    ) -> Running<Value> {
        let at = &operand.at;
        self.spend(1 + operand.fields.len(), at)?;
        let mut value = match &operand.term {
            Term::Function(function) if operand.fields.is_empty() => {
                return self.call(function, None, at, arguments, piped, dot);
            }
            Term::Function(function) => self.call(function, None, at, &[], None, dot)?,
            Term::Dot => dot.clone(),
            Term::Literal(value) => value.clone(),
            Term::Group(pipeline) => self.descend(at, |this| this.pipeline(pipeline, dot))?,
            Term::Variable(name) => {
                let found = self.find_variable(name);
                self.settle(found.map(|index| self.variables[index].1.clone()), at)?
            }
            Term::Nil => self.settle(
                Err(Fault::mistake("nil cannot stand alone", "write `\"\"`")),
                at,
            )?,
            Term::Overflow => self.settle(
                Err(Fault::mistake("this number is too large", "quote it")),
                at,
            )?,
        };
        let has_arguments = !arguments.is_empty() || piped.is_some();
        for (index, name) in operand.fields.iter().enumerate() {
            steps::count_bytes(name.len());
            let is_last = index + 1 == operand.fields.len();
            value = match functions::method(value.type_of(), name) {
                Some(method) if is_last => {
                    return self.call(method, Some(value), at, arguments, piped, dot);
                }
                Some(method) => self.call(method, Some(value), at, &[], None, dot)?,
                None => {
                    let field = functions::field(&value, name, self.host.dialect);
                    let is_absent = matches!(value.data, Data::Missing);
                    if is_absent && self.host.dialect == Dialect::Managed {
                        self.note_if_for_hub(name, at);
                    }
                    let is_open = value.type_of() == Type::Any && value.doubt().is_some();
                    let field = self.settle(self.hidden_if(value.marks.is_secret, field), at)?;
                    if is_last && (is_absent || is_open) {
                        return Ok(field);
                    }
                    field
                }
            };
        }
        if has_arguments {
            let help = "put a function first, and parentheses around each call that is an argument";
            let message = "this is not a function, so it takes no arguments";
            return self.settle(Err(Fault::mistake(message, help)), at);
        }
        Ok(value)
    }

    /// Raw templates have no context, so a field of the hub's is no error there, but never has a
    /// value. A test or a `default` would only hide that.
    fn note_if_for_hub(&mut self, name: &str, at: &Range<usize>) {
        if functions::is_field_of_hub(name) {
            let message = format!("{} never has a value on a cluster", quoted(name));
            let note = Concern::MissingValue.note(message, functions::HUB_FIELD_HELP);
            self.host.note(note.at(at.clone()));
        }
    }

    fn hidden_if(&self, is_secret: bool, mut result: Evaluated) -> Evaluated {
        if is_secret && !self.host.setting.shows_secrets {
            match &mut result {
                Err(Fault::Error(note)) => note.message = redact(&note.message),
                Err(Fault::Unknown(why)) => *why = redact(why).into(),
                Ok(_) => {}
            }
        }
        result
    }

    fn argument(&mut self, operand: &'a Operand, wanted: Type, dot: &Value) -> Running<Value> {
        match &operand.term {
            Term::Nil => Ok(Value::missing()),
            Term::Literal(value) => Ok(call::adapt_literal(value, wanted)),
            _ => self.operand(operand, &[], None, dot),
        }
    }

    fn call(
        &mut self,
        function: &'static Function,
        receiver: Option<Value>,
        at: &Range<usize>,
        arguments: &'a [Operand],
        piped: Option<Value>,
        dot: &Value,
    ) -> Running<Value> {
        let count =
            usize::from(receiver.is_some()) + arguments.len() + usize::from(piped.is_some());
        steps::count_items(2 * count);
        if let Err(fault) = call::check_count(function, count, receiver.is_some()) {
            return self.settle(Err(fault), at);
        }
        if matches!(function.name, "and" | "or") {
            return self.first_deciding(function.name == "or", arguments, piped, dot);
        }
        let mut values = Vec::with_capacity(count);
        values.extend(receiver);
        for operand in arguments {
            let wanted = function.parameter(values.len()).of_type;
            let value = self.argument(operand, wanted, dot)?;
            let checked = call::check_type(function, values.len(), value);
            values.push(self.settle(checked, &operand.at)?);
        }
        if let Some(value) = piped {
            let checked = call::check_type(function, values.len(), value);
            values.push(self.settle(checked, at)?);
        }
        let mut call = Call::new(function, &values, at, &mut self.host);
        let result = call.run();
        let is_secret = call.marks.is_secret;
        if self.host.is_skipped {
            return Err(Stop::Ended);
        }
        self.settle(self.hidden_if(is_secret, result), at)
    }

    /// `or` and `and`: the first operand whose truth is `deciding`, or else the last.
    fn first_deciding(
        &mut self,
        deciding: bool,
        operands: &'a [Operand],
        piped: Option<Value>,
        dot: &Value,
    ) -> Running<Value> {
        let mut last = Value::missing();
        for (index, operand) in operands.iter().enumerate() {
            last = self.argument(operand, Type::Any, dot)?;
            let rest = &operands[index + 1..];
            if rest.is_empty() && piped.is_none() {
                break;
            }
            self.host.test(last.marks);
            match last.truth() {
                Ok(truth) if truth == deciding => return Ok(last),
                Ok(_) => {}
                Err(why) => {
                    self.suppose(&why, |this| {
                        this.descend(&operand.at, |this| {
                            this.first_deciding(deciding, rest, None, dot)
                        })
                    })?;
                    return Ok(Value::from(Data::Unknown(why, Type::Any)).marked(last.marks));
                }
            }
        }
        Ok(piped.unwrap_or(last))
    }
}
