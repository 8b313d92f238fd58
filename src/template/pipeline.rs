//! Parsing what stands in one action.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::dialect::{Dialect, HOLE};
use super::lexer::{Kind, Token};
use super::limits::MAX_DEPTH;
use super::note::{Concern, Note, quoted};
use super::syntax::{Operand, Pipeline, Term};
use super::value::{Marks, Type, Value};
use super::{functions, literal, opaque};
use crate::api::secret::has_stand_in;
use crate::diagnostic::{closest, overlaps};
use crate::yaml::Text;

/// The variables that are declared at some point of the text.
#[derive(Default)]
pub struct Scope {
    names: Vec<Text>,
    counts: FxHashMap<Text, usize>,
}

impl Scope {
    pub fn len(&self) -> usize {
        self.names.len()
    }

    pub fn truncate(&mut self, length: usize) {
        for name in self.names.drain(length..) {
            *self.counts.entry(name).or_insert(1) -= 1;
        }
    }

    fn declare(&mut self, name: &str) {
        self.names.push(name.into());
        *self.counts.entry(name.into()).or_default() += 1;
    }

    fn has(&self, name: &str) -> bool {
        name == "$" || self.counts.get(name).is_some_and(|&count| count > 0)
    }
}

pub struct Reader<'a> {
    pub text: &'a str,
    pub dialect: Dialect,
    /// The parts of the text whose literals are secret, in order.
    pub secrets: &'a [Range<usize>],
    /// The tokens that are left. The last is [`Kind::End`], which is never taken.
    pub tokens: &'a [Token],
    pub scope: &'a mut Scope,
    pub depth: usize,
}

impl<'a> Reader<'a> {
    fn peek(&self) -> &'a Token {
        &self.tokens[0]
    }

    fn take(&mut self) -> &'a Token {
        let token = self.peek();
        if token.kind != Kind::End {
            self.tokens = &self.tokens[1..];
        }
        token
    }

    fn spelling(&self, token: &Token) -> &'a str {
        &self.text[token.at.clone()]
    }

    /// The pipeline that fills the rest of the action. One with a mistake is unreadable, and still
    /// declares its variables.
    pub fn read(&mut self, most_variables: usize) -> (Pipeline, Option<Note>) {
        let mut pipeline = Pipeline::default();
        let has_hole = self.tokens.iter().any(|token| {
            let is_unknown = |word: &str| word.contains(HOLE) || has_stand_in(word);
            !matches!(token.kind, Kind::Quoted | Kind::End) && is_unknown(self.spelling(token))
        });
        let error = self
            .pipeline(&mut pipeline, most_variables, Kind::End)
            .err();
        pipeline.is_unreadable = has_hole || error.is_some();
        (pipeline, if has_hole { None } else { error })
    }

    fn pipeline(
        &mut self,
        pipeline: &mut Pipeline,
        most_variables: usize,
        end: Kind,
    ) -> Result<(), Note> {
        pipeline.at = self.peek().at.clone();
        self.declarations(pipeline, most_variables)?;
        while self.peek().kind != end {
            let command = self.command()?;
            let first = &command[0];
            let is_constant = matches!(first.term, Term::Nil | Term::Literal(_) | Term::Overflow)
                || (matches!(first.term, Term::Dot) && first.fields.is_empty());
            if is_constant && !pipeline.commands.is_empty() {
                let note = Concern::Syntax.note("only a function can follow a pipe", "name one");
                return Err(note.at(first.at.clone()));
            }
            pipeline.at.end = command[command.len() - 1].at.end;
            pipeline.commands.push(command);
        }
        if pipeline.commands.is_empty() {
            return Err(self.unexpected());
        }
        Ok(())
    }

    fn declarations(&mut self, pipeline: &mut Pipeline, most: usize) -> Result<(), Note> {
        while let [variable, next, ..] = self.tokens
            && variable.kind == Kind::Variable
            && matches!(next.kind, Kind::Declare | Kind::Symbol(b'=' | b','))
        {
            self.tokens = &self.tokens[2..];
            self.scope.declare(self.spelling(variable));
            pipeline.variables.push(self.spelling(variable).into());
            pipeline.assigns = next.kind == Kind::Symbol(b'=');
            if next.kind != Kind::Symbol(b',') {
                break;
            }
            if pipeline.variables.len() == most || self.peek().kind != Kind::Variable {
                let help = "declare one variable, or two in a `range`";
                let note = Concern::Syntax.note("this comma cannot stand here", help);
                return Err(note.at(next.at.clone()));
            }
        }
        Ok(())
    }

    fn command(&mut self) -> Result<Vec<Operand>, Note> {
        let mut operands = vec![self.operand()?];
        loop {
            match self.peek().kind {
                Kind::End | Kind::Symbol(b')') => return Ok(operands),
                Kind::Symbol(b'|') => {
                    self.take();
                    return Ok(operands);
                }
                _ if self.peek().follows_space => operands.push(self.operand()?),
                _ => return Err(self.unexpected()),
            }
        }
    }

    fn unexpected(&self) -> Note {
        let token = self.peek();
        let (message, help) = match token.kind {
            Kind::End => (
                "this action lacks a value or a closing parenthesis".into(),
                "add it",
            ),
            Kind::Symbol(b'|') => (
                "nothing stands before this pipe".into(),
                "if a hub template writes the value, put quotes around that",
            ),
            kind => (
                format!("{} was not expected here", quoted(self.spelling(token))),
                match kind {
                    Kind::Symbol(b'=') => "compare with `eq`, and change a map with `set`",
                    Kind::Symbol(b')') => "pair up the parentheses, with a value in each pair",
                    _ => "separate a function and its arguments by spaces alone",
                },
            ),
        };
        Concern::Syntax.note(message, help).at(token.at.clone())
    }

    fn operand(&mut self) -> Result<Operand, Note> {
        let token = self.peek();
        let (mut at, mut fields) = (token.at.clone(), Vec::new());
        let spelling = self.spelling(token);
        let term = match token.kind {
            Kind::Symbol(b'(') => self.group()?,
            Kind::End | Kind::Declare | Kind::Symbol(_) => return Err(self.unexpected()),
            _ => self.term(token).map_err(|note| note.at(at.clone()))?,
        };
        at.end = self.take().at.end;
        if token.kind == Kind::Field && spelling != "." {
            fields.push(spelling[1..].into());
        }
        let takes_fields = !matches!(term, Term::Nil | Term::Literal(_)) && spelling != ".";
        while takes_fields
            && self.peek().kind == Kind::Field
            && !self.peek().follows_space
            && self.peek().at.len() > 1
        {
            let field = self.take();
            fields.push(self.spelling(field)[1..].into());
            at.end = field.at.end;
        }
        Ok(Operand { at, term, fields })
    }

    /// Leaves the closing parenthesis to be taken.
    fn group(&mut self) -> Result<Term, Note> {
        let opening = self.take();
        if self.depth >= MAX_DEPTH {
            return Err(too_deep().at(opening.at.clone()));
        }
        let mut pipeline = Pipeline::default();
        self.depth += 1;
        self.pipeline(&mut pipeline, 1, Kind::Symbol(b')'))?;
        self.depth -= 1;
        Ok(Term::Group(pipeline))
    }

    fn term(&self, token: &Token) -> Result<Term, Note> {
        let spelling = self.spelling(token);
        let term = match (token.kind, spelling) {
            (Kind::Field, _) => Term::Dot,
            (Kind::Variable, _) if self.scope.has(spelling) => Term::Variable(spelling.into()),
            (Kind::Variable, _) => return Err(self.undeclared(spelling)),
            (Kind::Number, _) => literal::number(spelling)?,
            (Kind::Quoted, _) if spelling.contains(HOLE) => Term::Literal(Value::unknown(
                "the hub's result is undetermined",
                Type::String,
            )),
            (Kind::Quoted, _) => Term::Literal(opaque::sealed(literal::unquote(spelling)?)),
            (_, "true" | "false") => Term::Literal((spelling == "true").into()),
            (_, "nil") => Term::Nil,
            _ => match functions::find(spelling, self.dialect) {
                Some(function) => Term::Function(function),
                None => return Err(self.unknown_function(spelling)),
            },
        };
        Ok(match term {
            Term::Literal(value) if overlaps(self.secrets, &token.at) => {
                Term::Literal(value.marked(Marks::SECRET))
            }
            term => term,
        })
    }

    fn undeclared(&self, name: &str) -> Note {
        let declared = self.scope.names.iter().rev().take(200).map(Text::as_str);
        let message = format!("the variable {} is not declared here", quoted(name));
        let note = |help: &str| Concern::Undeclared(name.into()).note(&message, help);
        match closest(name, declared) {
            Some(meant) => note(&format!("did you mean `{meant}`?")),
            None if self.dialect == Dialect::Hub => note(
                "declare it in a hub action before this one, and outside any block that has ended",
            ),
            None => note(
                "declare it before this, outside any block that has ended; a hub's variable is \
                read with `{{hub ... hub}}`",
            )
            .or_foreign(),
        }
    }

    fn unknown_function(&self, name: &str) -> Note {
        let message = format!("there is no function {}", quoted(name));
        let help = match name {
            "hub" => "a hub action starts with `{{hub` and ends with `hub}}`, with no space in \
                either; to trim, write `{{hub-` and `-hub}}`"
                .into(),
            "skipObject" => {
                "it exists only in the cluster's templates under `object-templates`".into()
            }
            "include" | "required" | "tpl" | "toToml" | "fromYamlArray" | "fromJsonArray" => {
                "it belongs to Helm; policies have `template`, `fail` and `fromYaml`".into()
            }
            _ => match closest(name, functions::names()) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None if self.dialect == Dialect::Hub => "put text in double quotes".into(),
                None => {
                    return Concern::Syntax
                        .note(message, "put text in double quotes")
                        .or_foreign();
                }
            },
        };
        Concern::Syntax.note(message, help)
    }
}

pub fn too_deep() -> Note {
    let message = format!("the template goes past the limit of {MAX_DEPTH} levels of nesting");
    Concern::Syntax.note(message, "keep parts of it in variables")
}
