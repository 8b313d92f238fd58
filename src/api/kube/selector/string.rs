//! kubectl's selector syntax: `env=prod,tier in (a,b),!legacy,nodes>3`.

use std::iter::Peekable;

use super::model::{Requirement, Selector, Test, bound};
use crate::diagnostic::{Code, Result, Span};
use crate::yaml::Text;

const BLANKS: [char; 4] = [' ', '\t', '\r', '\n'];
const SYMBOLS: [char; 7] = ['=', '!', '(', ')', ',', '>', '<'];

/// Parses a string selector. Like Kubernetes, it sorts terms by key and values by text.
pub fn parse_string(text: &str, span: Span) -> Result<Selector> {
    let mut parser = SelectorParser {
        tokens: tokens(text).peekable(),
        span,
    };
    let mut requirements = parser.terms().map_err(|problem| {
        Code::InvalidSelector
            .at(span, format!("cannot read this selector: {problem}"))
            .help(
                "terms look like `env=prod`, `env!=prod`, `tier in (a,b)`, `tier notin (a,b)`, \
                 `gpu`, `!gpu` or `nodes>3`",
            )
    })?;
    requirements.sort_by(|a, b| a.key.cmp(&b.key));
    Ok(Selector::of(requirements))
}

fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim_start_matches(BLANKS);
        let length = match text.find(|c| BLANKS.contains(&c) || SYMBOLS.contains(&c)) {
            Some(0) if text.starts_with("==") || text.starts_with("!=") => 2,
            Some(0) => 1,
            end => end.unwrap_or(text.len()),
        };
        if length == 0 {
            return None;
        }
        let (token, rest) = text.split_at(length);
        text = rest;
        Some(token)
    })
}

fn expected(what: &str, found: Option<&str>) -> String {
    match found {
        Some(token) => format!("expected {what}, found `{token}`"),
        None => format!("expected {what} at the end"),
    }
}

struct SelectorParser<I: Iterator> {
    tokens: Peekable<I>,
    span: Span,
}

impl<'a, I: Iterator<Item = &'a str>> SelectorParser<I> {
    fn word(&mut self) -> Option<&'a str> {
        self.tokens.next_if(|token| !token.starts_with(SYMBOLS))
    }

    /// A value, which may be empty.
    fn value(&mut self) -> Text {
        self.word().unwrap_or_default().into()
    }

    fn terms(&mut self) -> Result<Vec<Requirement>, String> {
        let mut terms = Vec::new();
        while self.tokens.peek().is_some() {
            if !terms.is_empty() && self.tokens.next_if_eq(&",").is_none() {
                return Err(expected("`,`", self.tokens.next()));
            }
            terms.push(self.term()?);
        }
        Ok(terms)
    }

    fn term(&mut self) -> Result<Requirement, String> {
        let is_negated = self.tokens.next_if_eq(&"!").is_some();
        let key = self
            .word()
            .ok_or_else(|| expected("a key", self.tokens.next()))?;
        if is_negated {
            return Ok(Requirement::new(key, Test::DoesNotExist, self.span));
        }
        let test = match self.tokens.next_if(|token| *token != ",") {
            None => Test::Exists,
            Some("=" | "==") => Test::In(vec![self.value()]),
            Some("!=") => Test::NotIn(vec![self.value()]),
            Some(word) if word.eq_ignore_ascii_case("in") => Test::In(self.set()?),
            Some(word) if word.eq_ignore_ascii_case("notin") => Test::NotIn(self.set()?),
            Some(">") => Test::Gt(self.number()?),
            Some("<") => Test::Lt(self.number()?),
            other => return Err(expected("an operator", other)),
        };
        Ok(Requirement::new(key, test, self.span))
    }

    fn number(&mut self) -> Result<i64, String> {
        match self.word() {
            Some(word) => bound(word),
            None => Err(expected("a number", self.tokens.next())),
        }
    }

    fn set(&mut self) -> Result<Vec<Text>, String> {
        if self.tokens.next_if_eq(&"(").is_none() {
            return Err(expected("`(`", self.tokens.next()));
        }
        let mut values = vec![self.value()];
        loop {
            match self.tokens.next() {
                Some(",") => values.push(self.value()),
                Some(")") => break,
                other => return Err(expected("`,` or `)`", other)),
            }
        }
        values.sort();
        values.dedup();
        Ok(values)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(text: &str) -> Option<String> {
        let selector = parse_string(text, Span::NONE).ok()?;
        Some(
            selector
                .requirements()
                .map(ToString::to_string)
                .collect::<Vec<_>>()
                .join(";"),
        )
    }

    #[test]
    fn reads_what_kubernetes_reads() {
        let cases = [
            ("", ""),
            ("a=", "a="),
            ("a in ()", "a="),
            ("a in (x,,y)", "a in (,x,y)"),
            ("z==1 , ! a,b notin(y,x,y)", "!a;b notin (x,y);z=1"),
            ("in in (in)", "in=in"),
            ("a>05,b<7,c", "a>5;b<7;c"),
            ("a NotIn (x)", "a!=x"),
        ];
        for (text, expected) in cases {
            assert_eq!(terms(text).as_deref(), Some(expected), "{text}");
        }
    }

    #[test]
    fn refuses_the_rest() {
        for text in [
            "a,",
            ",a",
            "!a=b",
            "a=b=c",
            "a>=5",
            "a>",
            "a>-5",
            "a>+5",
            "a>5.0",
            "a=red hat",
            "a in (x",
            "a in x",
            "!",
        ] {
            assert_eq!(terms(text), None, "{text}");
        }
    }
}
