//! Parsing the blocks of a template. A mistake spoils only its own action, so one pass finds all.

use std::mem;
use std::ops::Range;

use super::dialect::Dialect;
use super::lexer::{Action, Kind, Lexer, Piece};
use super::limits::MAX_DEPTH;
use super::literal;
use super::note::{Concern, Note, quoted};
use super::pipeline::{Reader, Scope, too_deep};
use super::syntax::{Block, Item, Pipeline, Tree};
use super::value::Data;
use crate::yaml::Text;

/// Parsing stops after this many errors, as such a text is probably no template.
const MAX_MISTAKES: usize = 50;

pub fn parse(text: &str, dialect: Dialect, secrets: &[Range<usize>]) -> (Tree, Vec<Note>) {
    let mut parser = Parser {
        text,
        dialect,
        secrets,
        lexer: Lexer::new(text, dialect),
        scope: Scope::default(),
        tree: Tree::default(),
        mistakes: Vec::new(),
        depth: 0,
        is_in_range: false,
        has_given_up: false,
    };
    let mut body = Vec::new();
    while let Some(stray) = parser.items(&mut body) {
        let message = format!("this {} belongs to no block", parser.word(&stray, 0));
        let help = "remove it; a block is opened and ended on one side, the hub's or the cluster's";
        parser.report(Concern::Unbalanced.note(message, help).at(stray.at));
    }
    parser.tree.body = body;
    (parser.tree, parser.mistakes)
}

struct Parser<'a> {
    text: &'a str,
    dialect: Dialect,
    secrets: &'a [Range<usize>],
    lexer: Lexer<'a>,
    scope: Scope,
    tree: Tree,
    mistakes: Vec<Note>,
    depth: usize,
    is_in_range: bool,
    has_given_up: bool,
}

impl<'a> Parser<'a> {
    fn report(&mut self, note: Note) {
        if self.has_given_up {
            return;
        }
        // Escapes come from the quoting of a whole value, so they are one mistake.
        let is_escape = self.text.as_bytes().get(note.at.start) == Some(&b'\\');
        self.mistakes.push(note);
        self.has_given_up =
            is_escape || self.lexer.has_too_many_tokens() || self.mistakes.len() == MAX_MISTAKES;
    }

    fn refuse(&mut self, action: &Action, message: &str, help: &str) {
        self.report(Concern::Syntax.note(message, help).at(action.at.clone()));
    }

    /// The token at `index` if it is a word, or else nothing.
    fn word(&self, action: &Action, index: usize) -> &'a str {
        match action.tokens.get(index) {
            Some(token) if token.kind == Kind::Word => &self.text[token.at.clone()],
            _ => "",
        }
    }

    /// Adds items up to an `else` or an `end`, and returns that.
    fn items(&mut self, items: &mut Vec<Item>) -> Option<Action> {
        while !self.has_given_up {
            let action = match self.lexer.next_piece()? {
                Piece::Text(range) => {
                    items.push(Item::Text(range));
                    continue;
                }
                Piece::Action(action) => action,
            };
            if let Some(error) = &action.error {
                self.report(error.clone());
            }
            match self.word(&action, 0) {
                _ if action.tokens.is_empty() => {}
                "else" | "end" => return Some(action),
                "if" | "with" | "range" => items.push(self.block(&action, 0)),
                "break" | "continue" => items.extend(self.jump(&action)),
                "define" | "block" | "template" => items.extend(self.named(&action)),
                _ => items.push(Item::Action(self.pipeline(&action, 0, 1))),
            }
        }
        None
    }

    fn pipeline(&mut self, action: &Action, from: usize, most_variables: usize) -> Pipeline {
        let mut reader = Reader {
            text: self.text,
            dialect: self.dialect,
            secrets: self.secrets,
            tokens: &action.tokens[from..],
            scope: &mut self.scope,
            depth: self.depth,
        };
        let (mut pipeline, error) = reader.read(most_variables);
        if action.error.is_some() {
            pipeline.is_unreadable = true;
        } else if let Some(error) = error {
            self.report(error);
        }
        pipeline
    }

    fn expect_length(&mut self, action: &Action, words: usize) {
        if action.tokens.len() > words + 1 && action.error.is_none() {
            self.refuse(
                action,
                "this action holds more than it can take",
                "remove the rest",
            );
        }
    }

    /// The items of a block that `opening` starts, and the action that stops them.
    fn nested(&mut self, opening: &Action) -> (Vec<Item>, Option<Action>) {
        let mut items = Vec::new();
        self.descend(opening);
        let stop = self.items(&mut items);
        self.depth -= 1;
        if stop.is_none() {
            let (open, close) = (self.dialect.opening(), self.dialect.closing());
            let help = format!("add `{open} end {close}`");
            let note = Concern::Unbalanced.note("this block has no end", help);
            self.report(note.at(opening.at.clone()));
        }
        (items, stop)
    }

    fn descend(&mut self, action: &Action) {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            self.report(too_deep().at(action.at.clone()));
            self.has_given_up = true;
        }
    }

    /// The same where only an `end` may come.
    fn up_to_end(&mut self, opening: &Action) -> Vec<Item> {
        loop {
            let (items, Some(stop)) = self.nested(opening) else {
                return Vec::new();
            };
            if self.word(&stop, 0) == "end" {
                self.expect_length(&stop, 1);
                return items;
            }
            let note = Concern::Unbalanced.note("an end was expected here", "end the block first");
            self.report(note.at(stop.at));
        }
    }

    /// An `if`, `with` or `range`, whose keyword is the token at `index`.
    fn block(&mut self, action: &Action, index: usize) -> Item {
        let (keyword, declared) = (self.word(action, index), self.scope.len());
        let is_range = keyword == "range";
        let subject = self.pipeline(action, index + 1, if is_range { 2 } else { 1 });
        let was_in_range = self.is_in_range;
        self.is_in_range |= is_range;
        let (body, stop) = self.nested(action);
        self.is_in_range = was_in_range;
        let mut otherwise = Vec::new();
        if let Some(stop) = stop {
            if self.word(&stop, 0) == "end" {
                self.expect_length(&stop, 1);
            } else if !is_range && self.word(&stop, 1) == keyword {
                self.descend(&stop);
                otherwise.push(self.block(&stop, 1));
                self.depth -= 1;
            } else {
                self.expect_length(&stop, 1);
                otherwise = self.up_to_end(action);
            }
        }
        self.scope.truncate(declared);
        let block = Block {
            subject,
            body,
            otherwise,
        };
        match keyword {
            "if" => Item::If(block),
            "with" => Item::With(block),
            _ => Item::Range(block),
        }
    }

    fn jump(&mut self, action: &Action) -> Option<Item> {
        self.expect_length(action, 1);
        let keyword = self.word(action, 0);
        if !self.is_in_range {
            let message = format!("this {keyword} is outside the body of a range");
            self.report(
                Concern::Unbalanced
                    .note(message, "remove it")
                    .at(action.at.clone()),
            );
            return None;
        }
        Some(if keyword == "break" {
            Item::Break
        } else {
            Item::Continue
        })
    }

    /// A `define`, a `template`, or a `block`, which is both.
    fn named(&mut self, action: &Action) -> Option<Item> {
        let keyword = self.word(action, 0);
        let name = self.template_name(action);
        let mut argument = Pipeline {
            at: action.at.clone(),
            ..Pipeline::default()
        };
        if name.is_none() {
            let help = "write the name in double quotes; it cannot be worked out";
            self.refuse(action, "this action needs the name of a template", help);
        } else if keyword == "define" {
            self.expect_length(action, 2);
        } else if keyword == "block" || action.tokens.len() > 3 {
            argument = self.pipeline(action, 2, 1);
        }
        if keyword == "define" && self.depth > 0 {
            self.refuse(
                action,
                "a define cannot stand inside a block",
                "move it out",
            );
        }
        if keyword != "template" {
            self.define(action, name.clone().unwrap_or_default());
        }
        if keyword == "define" {
            return None;
        }
        Some(Item::Template {
            name: name?,
            argument,
        })
    }

    fn template_name(&self, action: &Action) -> Option<Text> {
        let token = action
            .tokens
            .get(1)
            .filter(|token| token.kind == Kind::Quoted)?;
        match &literal::unquote(&self.text[token.at.clone()]).ok()?.data {
            Data::String(name) => Some(Text::from_utf8_lossy(name)),
            _ => None,
        }
    }

    fn define(&mut self, action: &Action, name: Text) {
        let outer = (mem::take(&mut self.scope), mem::take(&mut self.is_in_range));
        let body = self.up_to_end(action);
        (self.scope, self.is_in_range) = outer;
        let is_blank = |items: &[Item]| {
            items.iter().all(|item| match item {
                Item::Text(range) => self.text[range.clone()].trim().is_empty(),
                _ => false,
            })
        };
        if self
            .tree
            .defined
            .get(&name)
            .is_none_or(|earlier| is_blank(earlier))
        {
            self.tree.defined.insert(name, body);
        } else if !is_blank(&body) {
            let message = format!("the template {} is defined twice", quoted(name));
            self.refuse(action, &message, "rename one");
        }
    }
}
