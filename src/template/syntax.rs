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
