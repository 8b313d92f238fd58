//! Running the items of a template. Where a condition is unknown, both branches are run.

use std::mem;
use std::ops::Range;

use super::evaluate::{Machine, Running};
use super::fault::Fault;
use super::limits;
use super::note::quoted;
use super::series;
use super::steps;
use super::syntax::{Block, Item, Pipeline, Tree};
use super::value::{Data, Type, Value, Why};

/// How a run of items ends.
#[derive(Clone)]
enum Flow {
    Next,
    Break,
    Continue,
    /// It may have left the round of its loop, or with `breaks` the whole loop.
    Perhaps {
        why: Why,
        breaks: bool,
    },
}

impl Flow {
    /// The flow after parts that each may have run.
    fn perhaps(why: &Why, flows: [Option<Flow>; 2]) -> Flow {
        let (mut leaves, mut breaks) = (false, false);
        for flow in flows.into_iter().flatten() {
            leaves |= !matches!(flow, Flow::Next);
            breaks |= matches!(flow, Flow::Break | Flow::Perhaps { breaks: true, .. });
        }
        if leaves {
            Flow::Perhaps {
                why: why.clone(),
                breaks,
            }
        } else {
            Flow::Next
        }
    }
}

/// A parsed template, to be run.
#[derive(Clone, Copy)]
pub struct Program<'a> {
    pub text: &'a str,
    pub tree: &'a Tree,
    /// The secret parts of the text, in order.
    pub secrets: &'a [Range<usize>],
}

impl<'a> Program<'a> {
    pub fn run(self, machine: &mut Machine<'a>) -> Running<()> {
        machine.within_limits(series::check(), &(0..0))?;
        let dot = machine.host.setting.context.clone();
        machine.variables.push(("$", dot.clone()));
        self.items(machine, &self.tree.body, &dot).map(drop)
    }

    fn items(self, machine: &mut Machine<'a>, items: &'a [Item], dot: &Value) -> Running<Flow> {
        for (index, item) in items.iter().enumerate() {
            match self.item(machine, item, dot)? {
                Flow::Next => {}
                Flow::Perhaps { why, breaks } => {
                    let rest = self.branch(machine, &why, true, |machine| {
                        self.items(machine, &items[index + 1..], dot)
                    })?;
                    let so_far = Flow::Perhaps {
                        why: why.clone(),
                        breaks,
                    };
                    return Ok(Flow::perhaps(&why, [Some(so_far), rest]));
                }
                flow => return Ok(flow),
            }
        }
        Ok(Flow::Next)
    }

    fn item(self, machine: &mut Machine<'a>, item: &'a Item, dot: &Value) -> Running<Flow> {
        steps::count_items(1);
        match item {
            Item::Text(range) => self.write_text(machine, range)?,
            Item::Action(pipeline) => {
                let value = machine.pipeline(pipeline, dot)?;
                if pipeline.variables.is_empty() {
                    self.print(machine, &value, &pipeline.at)?;
                }
            }
            Item::If(block) | Item::With(block) | Item::Range(block) => {
                let declared = machine.variables.len();
                let flow = machine.descend(&block.subject.at, |machine| match item {
                    Item::Range(_) => self.range(machine, block, dot),
                    _ => self.choose(machine, block, matches!(item, Item::With(_)), dot),
                });
                machine.variables.truncate(declared);
                return flow;
            }
            Item::Template { name, argument } => self.template(machine, name, argument, dot)?,
            Item::Break => return Ok(Flow::Break),
            Item::Continue => return Ok(Flow::Continue),
        }
        Ok(Flow::Next)
    }

    /// Runs items under an unknown condition. Their output is kept only as a partial result.
    fn branch(
        self,
        machine: &mut Machine<'a>,
        why: &Why,
        is_in_result: bool,
        work: impl FnOnce(&mut Machine<'a>) -> Running<Flow>,
    ) -> Running<Option<Flow>> {
        let (pieces, declared) = (machine.output.pieces.len(), machine.variables.len());
        let flow = machine.suppose(why, |machine| machine.descend(&(0..0), work))?;
        machine.variables.truncate(declared);
        if machine.output.pieces.len() > pieces {
            machine.host.cast_doubt(why);
            machine.has_guessed = true;
        }
        if !is_in_result || flow.is_none() {
            machine.output.truncate(pieces);
        }
        Ok(flow)
    }

    fn choose(
        self,
        machine: &mut Machine<'a>,
        block: &'a Block,
        moves_dot: bool,
        dot: &Value,
    ) -> Running<Flow> {
        let subject = machine.pipeline(&block.subject, dot)?;
        machine.host.test(subject.marks);
        let inner_dot = if moves_dot { &subject } else { dot };
        match subject.truth() {
            Ok(true) => self.items(machine, &block.body, inner_dot),
            Ok(false) => self.items(machine, &block.otherwise, dot),
            Err(why) => {
                let follows_else = machine.host.setting.follows_else;
                let body = self.branch(machine, &why, !follows_else, |machine| {
                    self.items(machine, &block.body, inner_dot)
                })?;
                let otherwise = self.branch(machine, &why, follows_else, |machine| {
                    self.items(machine, &block.otherwise, dot)
                })?;
                Ok(Flow::perhaps(&why, [body, otherwise]))
            }
        }
    }

    fn range(self, machine: &mut Machine<'a>, block: &'a Block, dot: &Value) -> Running<Flow> {
        let mut subject = machine.pipeline(&block.subject, dot)?;
        machine.host.test(subject.marks);
        let of_type = subject.type_of();
        let counts = of_type.is_integer() && block.subject.variables.len() < 2;
        if !(counts || of_type.is_list() || of_type.is_map() || of_type == Type::Any) {
            let message = format!("range cannot go through {}", subject.describe());
            let help = "give it a list or a map, as `splitList` and `fromYaml` make of a string";
            subject = machine.settle(Err(Fault::mistake(message, help)), &block.subject.at)?;
        }
        if let Some(why) = subject.doubt() {
            return self.range_over_unknown(machine, block, &subject, &why, dot);
        }
        let mut rounds = rounds(&subject).peekable();
        if rounds.peek().is_none() {
            return self.items(machine, &block.otherwise, dot);
        }
        let mut may_have_left: Option<Why> = None;
        for (key, item) in rounds {
            let round = |machine: &mut Machine<'a>| self.round(machine, block, key, item);
            let flow = match &may_have_left {
                Some(why) => self
                    .branch(machine, why, true, round)?
                    .unwrap_or(Flow::Break),
                None => round(machine)?,
            };
            match flow {
                Flow::Break => break,
                Flow::Perhaps { why, breaks: true } => may_have_left = Some(why),
                _ => {}
            }
        }
        Ok(Flow::Next)
    }

    fn round(
        self,
        machine: &mut Machine<'a>,
        block: &'a Block,
        key: Value,
        item: Value,
    ) -> Running<Flow> {
        let Pipeline {
            at,
            variables,
            assigns,
            ..
        } = &block.subject;
        machine.spend(1, at)?;
        let declared = machine.variables.len();
        for (name, value) in variables.iter().rev().zip([item.clone(), key]) {
            if *assigns {
                machine.assign(name, value, at)?;
            } else {
                machine.variables.push((name, value));
            }
        }
        let flow = self.items(machine, &block.body, &item);
        machine.variables.truncate(declared);
        flow
    }

    /// Runs a loop over unknown items, until a round makes no further variable or map unknown.
    fn range_over_unknown(
        self,
        machine: &mut Machine<'a>,
        block: &'a Block,
        subject: &Value,
        why: &Why,
        dot: &Value,
    ) -> Running<Flow> {
        let unknown =
            |of_type| Value::from(Data::Unknown(why.clone(), of_type)).marked(subject.marks);
        let (pieces, notes) = (machine.output.pieces.len(), machine.host.notes.len());
        let follows_else = machine.host.setting.follows_else;
        let (first_map, declared) = (limits::next_serial(), machine.variables.len());
        loop {
            let (maps, variables) = (
                machine.host.spoiled_maps.len(),
                machine.host.spoiled_variables.len(),
            );
            self.branch(machine, why, !follows_else, |machine| {
                self.round(
                    machine,
                    block,
                    unknown(Type::Any),
                    unknown(subject.type_of().element()),
                )
            })?;
            // Variables and maps made in this round do not count, as the next makes its own.
            let host = &machine.host;
            if host.spoiled_maps[maps..]
                .iter()
                .all(|&serial| serial > first_map)
                && host.spoiled_variables[variables..]
                    .iter()
                    .all(|&index| index >= declared)
            {
                break;
            }
            machine.output.truncate(pieces);
            machine.host.notes.truncate(notes);
        }
        let otherwise = self.branch(machine, why, follows_else, |machine| {
            self.items(machine, &block.otherwise, dot)
        })?;
        Ok(Flow::perhaps(why, [None, otherwise]))
    }

    fn template(
        self,
        machine: &mut Machine<'a>,
        name: &str,
        argument: &'a Pipeline,
        dot: &Value,
    ) -> Running<()> {
        machine.spend(1 + name.len() / 64, &argument.at)?;
        let Some(body) = self.tree.defined.get(name) else {
            let message = format!("the template {} is not defined", quoted(name));
            let fault = Fault::mistake(message, "`define` it in the same object or block");
            return machine.settle(Err(fault), &argument.at).map(drop);
        };
        let dot = machine.pipeline(argument, dot)?;
        let declared = machine.variables.len();
        let outer = mem::replace(&mut machine.first_variable, declared);
        machine.variables.push(("$", dot.clone()));
        let result = machine.descend(&argument.at, |machine| self.items(machine, body, &dot));
        machine.variables.truncate(declared);
        machine.first_variable = outer;
        result.map(drop)
    }
}

/// The key and the item of each round.
fn rounds(subject: &Value) -> Box<dyn Iterator<Item = (Value, Value)> + '_> {
    let pairs: Box<dyn Iterator<Item = (Value, Value)>> = match &subject.data {
        Data::List(list) => Box::new((0..).map(Value::int).zip(list.items().iter().cloned())),
        Data::Map(map) => Box::new(
            map.entries()
                .into_iter()
                .map(|(key, item)| (key.into(), item)),
        ),
        Data::Int(count, of_type) => {
            Box::new((0..*count).map(|index| (Value::missing(), Data::Int(index, *of_type).into())))
        }
        _ => Box::new(std::iter::empty()),
    };
    let marks = subject.marks();
    Box::new(pairs.map(move |(key, item)| (key.marked(marks), item.marked(marks))))
}
