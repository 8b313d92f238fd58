//! Text to actions, and an action to tokens.

use std::ops::Range;

use super::dialect::Dialect;
use super::limits::MAX_ITEMS;
use super::note::{Concern, Note, quoted};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Word,
    /// `.name`, or the dot alone.
    Field,
    Variable,
    Number,
    /// Anything between quotes of any kind.
    Quoted,
    Declare,
    Symbol(u8),
    End,
}

#[derive(Clone)]
pub struct Token {
    pub kind: Kind,
    pub at: Range<usize>,
    pub follows_space: bool,
}

/// All from an opening delimiter to its closing one.
pub struct Action {
    pub at: Range<usize>,
    /// They finish with [`Kind::End`]. A comment has none.
    pub tokens: Vec<Token>,
    /// Why the tokens stop short, if they do.
    pub error: Option<Note>,
}

pub enum Piece {
    Text(Range<usize>),
    Action(Action),
}

pub struct Lexer<'a> {
    text: &'a str,
    dialect: Dialect,
    position: usize,
    trims_next: bool,
    /// The tokens of all actions so far.
    token_count: usize,
}

const SPACES: [char; 4] = [' ', '\t', '\r', '\n'];

fn is_word_part(c: char) -> bool {
    c == '_' || c.is_alphanumeric()
}

fn has_trim_mark(text: &str) -> bool {
    text.strip_prefix('-')
        .is_some_and(|rest| rest.starts_with(SPACES))
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, dialect: Dialect) -> Self {
        Self {
            text,
            dialect,
            position: 0,
            trims_next: false,
            token_count: 0,
        }
    }

    pub fn next_piece(&mut self) -> Option<Piece> {
        if std::mem::take(&mut self.trims_next) {
            self.skip_while(|c| SPACES.contains(&c));
        }
        let (start, rest, opening) = (self.position, self.rest(), self.dialect.opening());
        if rest.is_empty() {
            return None;
        }
        let Some(length) = rest.find(opening) else {
            self.position = self.text.len();
            return Some(Piece::Text(start..self.position));
        };
        if length == 0 {
            return Some(Piece::Action(self.action()));
        }
        self.position += length;
        let mut text = &rest[..length];
        if has_trim_mark(&rest[length + opening.len()..]) {
            text = text.trim_end_matches(SPACES);
        }
        Some(Piece::Text(start..start + text.len()))
    }

    /// A parsed token takes a hundred bytes, and the hub can write millions for the cluster.
    pub fn has_too_many_tokens(&self) -> bool {
        self.token_count > MAX_ITEMS
    }

    fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    fn skip_while(&mut self, test: impl Fn(char) -> bool) {
        self.position = self.text.len() - self.rest().trim_start_matches(test).len();
    }

    fn accept(&mut self, among: &[char]) -> bool {
        let is_there = self.rest().starts_with(among);
        self.position += usize::from(is_there);
        is_there
    }

    /// Steps over the closing delimiter, if that comes next.
    fn close(&mut self) -> bool {
        let rest = self.rest();
        let trimmed = rest
            .strip_prefix(SPACES)
            .and_then(|rest| rest.strip_prefix('-'));
        let Some(after) = trimmed.unwrap_or(rest).strip_prefix(self.dialect.closing()) else {
            return false;
        };
        self.trims_next = trimmed.is_some();
        self.position = self.text.len() - after.len();
        true
    }

    fn action(&mut self) -> Action {
        let start = self.position;
        self.position += self.dialect.opening().len();
        if has_trim_mark(self.rest()) {
            self.position += 2;
        }
        self.token_count += 1;
        let (inside, mut tokens) = (self.position, Vec::new());
        let is_comment = self.rest().starts_with("/*");
        let result = if is_comment {
            self.comment(start)
        } else {
            self.tokens(start, &mut tokens)
        };
        if result.is_err() {
            self.recover(tokens.last().map_or(inside, |token| token.at.start));
        }
        if !is_comment {
            let at = start..self.position;
            tokens.push(Token {
                kind: Kind::End,
                at,
                follows_space: true,
            });
        }
        Action {
            at: start..self.position,
            tokens,
            error: result.err(),
        }
    }

    /// Finds the likely end of an action that is wrong, so that later ones are still checked.
    fn recover(&mut self, from: usize) {
        let rest = &self.text[from..];
        let before_next = &rest[..rest.find(self.dialect.opening()).unwrap_or(rest.len())];
        let length = match before_next.find("}}") {
            Some(end) => end + 2,
            None => before_next.find(['\n', '\'']).unwrap_or(before_next.len()),
        };
        self.position = from + length;
    }

    fn comment(&mut self, start: usize) -> Result<(), Note> {
        let at = start..self.position + 2;
        let help = format!(
            "end it with `*/{}`, with no space between",
            self.dialect.closing()
        );
        let length = self.rest()[2..].find("*/");
        self.position += length.map_or(0, |length| length + 4);
        if length.is_some() && self.close() {
            return Ok(());
        }
        Err(Concern::Syntax
            .note("this comment is not closed", help)
            .at(at))
    }

    fn tokens(&mut self, start: usize, tokens: &mut Vec<Token>) -> Result<(), Note> {
        let mut follows_space = true;
        while !self.close() {
            if self.accept(&SPACES) {
                follows_space = true;
                continue;
            }
            self.token_count += 1;
            if self.has_too_many_tokens() {
                let message = format!("the template goes past the limit of {MAX_ITEMS} words");
                return Err(Concern::Limit
                    .note(message, "split it")
                    .at(start..start + 2));
            }
            let from = self.position;
            let is_other_end = self.rest().starts_with("}}") || self.rest().starts_with("-}}");
            if self.rest().is_empty() || (is_other_end && self.dialect == Dialect::Hub) {
                return Err(self.unclosed(start));
            }
            match self.token() {
                Ok(kind) => tokens.push(Token {
                    kind,
                    at: from..self.position,
                    follows_space,
                }),
                Err(_) if !self.is_closed(start) => return Err(self.unclosed(start)),
                Err(note) => return Err(note.at(from..self.position.max(from + 1))),
            }
            follows_space = false;
        }
        Ok(())
    }

    fn is_closed(&self, start: usize) -> bool {
        self.text[start..].contains(self.dialect.closing())
    }

    fn unclosed(&self, start: usize) -> Note {
        let (opening, closing) = (self.dialect.opening(), self.dialect.closing());
        let help = format!("end each `{opening}` with `{closing}`");
        let note = Concern::Syntax.note("this action is never closed", help);
        note.at(start..start + opening.len())
    }

    fn token(&mut self) -> Result<Kind, Note> {
        match self.rest().as_bytes() {
            [b':', b'=', ..] => {
                self.position += 2;
                Ok(Kind::Declare)
            }
            [quote @ (b'"' | b'\'' | b'`'), ..] => self.quoted(*quote),
            [b'.', b'0'..=b'9', ..] | [b'+' | b'-' | b'0'..=b'9', ..] => Ok(self.number()),
            [b'.', ..] => self.name(Kind::Field),
            [b'$', ..] => self.name(Kind::Variable),
            [symbol @ (b'=' | b'|' | b'(' | b')' | b','), ..] => {
                self.position += 1;
                Ok(Kind::Symbol(*symbol))
            }
            _ if self.rest().starts_with(is_word_part) => self.name(Kind::Word),
            _ => Err(self.bad_character()),
        }
    }

    fn name(&mut self, kind: Kind) -> Result<Kind, Note> {
        self.accept(&['.', '$']);
        self.skip_while(is_word_part);
        let rest = self.rest();
        let is_finished = rest.is_empty()
            || rest.starts_with(SPACES)
            || rest.starts_with(['.', ',', '|', ':', '(', ')'])
            || rest.starts_with(self.dialect.closing());
        if is_finished {
            Ok(kind)
        } else {
            Err(self.bad_character())
        }
    }

    fn bad_character(&self) -> Note {
        let rest = self.rest();
        let help = match rest.as_bytes() {
            [b'\\', b'"' | b'n' | b't', ..] => {
                let message = "the controller sees this value in double quotes, with escapes in \
                    its actions";
                let help = "remove the spaces at the ends of its lines, and any tab, carriage \
                    return or emoji; write plain quotes in an action";
                return Concern::Syntax.note(message, help);
            }
            [b'/', b'*', ..] => "a comment must touch its delimiters, as in `{{/* note */}}`",
            [b'-' | b'/' | b'[', ..] => {
                "read such a key or item with `index`: `index .Map \"a-b\"`"
            }
            [b'{' | b'}', ..] => "close the action before this; actions nest only with parentheses",
            [b'\'', ..] => "write a string in double quotes",
            [b'=', ..] => "put a space before `=`",
            _ => "put text in double quotes; operators are functions, such as `eq` and `add`",
        };
        let character = &rest[..rest.ceil_char_boundary(1)];
        Concern::Syntax.note(
            format!("{} cannot stand here in an action", quoted(character)),
            help,
        )
    }

    fn quoted(&mut self, quote: u8) -> Result<Kind, Note> {
        let (bytes, is_raw) = (self.rest().as_bytes(), quote == b'`');
        let mut index = 1;
        while let Some(&byte) = bytes.get(index) {
            if byte == quote {
                self.position += index + 1;
                return Ok(Kind::Quoted);
            }
            if byte == b'\n' && !is_raw {
                break;
            }
            let escapes = byte == b'\\' && !is_raw && bytes.get(index + 1) != Some(&b'\n');
            index += if escapes { 2 } else { 1 };
        }
        Err(Concern::Syntax.note("this quote is never closed", "close it on the same line"))
    }

    /// Consumes every character that could belong to a number. The parser validates it.
    fn number(&mut self) -> Kind {
        self.accept(&['+', '-']);
        let is_hex = self.rest().starts_with("0x") || self.rest().starts_with("0X");
        let exponent = if is_hex { ['p', 'P'] } else { ['e', 'E'] };
        self.skip_while(is_word_part);
        if self.accept(&['.']) {
            self.skip_while(is_word_part);
        }
        let is_complex = self.rest().starts_with(['+', '-']) && {
            let mut after = self.rest()[1..].chars();
            after.find(|c| !c.is_ascii_digit() && *c != '.') == Some('i')
        };
        if (is_complex || self.text[..self.position].ends_with(exponent))
            && self.accept(&['+', '-'])
        {
            self.skip_while(|c| is_word_part(c) || c == '.');
        }
        Kind::Number
    }
}
