//! A parsed template.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::call::Function;
use super::value::Value;
use crate::yaml::Text;

#[derive(Default)]
pub struct Tree {
    pub body: Vec<Item>,
    pub defined: FxHashMap<Text, Vec<Item>>,
}

pub enum Item {
    Text(Range<usize>),
    Action(Pipeline),
    If(Block),
    With(Block),
    Range(Block),
    Template { name: Text, argument: Pipeline },
    Break,
    Continue,
}

pub struct Block {
    pub subject: Pipeline,
    pub body: Vec<Item>,
    pub otherwise: Vec<Item>,
}

#[derive(Default)]
pub struct Pipeline {
    pub at: Range<usize>,
    pub variables: Vec<Text>,
    /// Whether it has `=`, and not `:=`.
    pub assigns: bool,
    /// Each is a function or a value, and then the arguments.
    pub commands: Vec<Vec<Operand>>,
    /// Whether it could not be parsed, or has a [`HOLE`] where anything may stand.
    pub is_unreadable: bool,
}

pub struct Operand {
    pub at: Range<usize>,
    pub term: Term,
    pub fields: Vec<Text>,
}

pub enum Term {
    Dot,
    Nil,
    Literal(Value),
    /// A whole number that Go parses, but cannot make an `int` of.
    Overflow,
    Variable(Text),
    Function(&'static Function),
    Group(Pipeline),
}

/// It is shown the place of a call, the function's name and the arguments.
type Visitor<'a> = &'a mut dyn FnMut(&Range<usize>, &'static str, &[Operand]);

impl Tree {
    /// Visits every call of a function, whether or not it is ever reached.
    pub fn visit_calls(&self, visit: Visitor) {
        visit_items(&self.body, visit);
        for body in self.defined.values() {
            visit_items(body, visit);
        }
    }
}

fn visit_items(items: &[Item], visit: Visitor) {
    for item in items {
        match item {
            Item::Action(pipeline) => visit_pipeline(pipeline, visit),
            Item::Template { argument, .. } => visit_pipeline(argument, visit),
            Item::If(block) | Item::With(block) | Item::Range(block) => {
                visit_pipeline(&block.subject, visit);
                visit_items(&block.body, visit);
                visit_items(&block.otherwise, visit);
            }
            Item::Text(_) | Item::Break | Item::Continue => {}
        }
    }
}

fn visit_pipeline(pipeline: &Pipeline, visit: Visitor) {
    for command in &pipeline.commands {
        for (position, operand) in command.iter().enumerate() {
            match &operand.term {
                Term::Group(inner) => visit_pipeline(inner, visit),
                // Anywhere but first, a function is called without arguments.
                Term::Function(function) if position > 0 => visit(&operand.at, function.name, &[]),
                Term::Function(function) => visit(&operand.at, function.name, &command[1..]),
                _ => {}
            }
        }
    }
}
