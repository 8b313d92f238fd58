//! Reading the format of `printf`.

use super::verbs::{Directive, Writer};
use crate::template::fault::{Evaluated, Fault, check_bytes};
use crate::template::meter;
use crate::template::steps;
use crate::template::value::{Data, Value};

/// Go takes a wider number for a mistake.
const WIDEST: usize = 1_000_000;

pub struct Formatted {
    pub bytes: Vec<u8>,
    /// Whether it holds one of Go's complaints, which start with `%!`.
    pub has_mismatch: bool,
}

struct Reader<'a> {
    rest: &'a [u8],
    values: &'a [Value],
    next: usize,
    is_reordered: bool,
    has_bad_index: bool,
    writer: Writer,
    out: Vec<u8>,
}

pub fn printf(format: &[u8], values: &[Value]) -> Evaluated<Formatted> {
    steps::count_items(format.len());
    let mut reader = Reader {
        rest: format,
        values,
        next: 0,
        is_reordered: false,
        has_bad_index: false,
        writer: Writer::default(),
        out: Vec::new(),
    };
    while let Some(length) = reader.rest.iter().position(|&byte| byte == b'%') {
        reader.out.extend_from_slice(&reader.rest[..length]);
        reader.rest = &reader.rest[length + 1..];
        reader.directive();
        check_bytes(reader.out.len())?;
        meter::spend(1)?;
    }
    reader.out.extend_from_slice(reader.rest);
    if !reader.is_reordered && reader.next < values.len() {
        reader.complain("(EXTRA ");
        let extra: Vec<Value> = values[reader.next..]
            .iter()
            .map(|value| Writer::typed(value).into())
            .collect();
        reader.out.extend(super::joined(&extra, b", ")?);
        reader.out.push(b')');
    }
    if reader.writer.is_unsure {
        steps::count_bytes(reader.out.len());
        return Err(Fault::unknown("this verb of printf is not worked out"));
    }
    Ok(Formatted {
        bytes: reader.out,
        has_mismatch: reader.writer.has_mismatch,
    })
}

impl Reader<'_> {
    fn complain(&mut self, text: &str) {
        self.writer.has_mismatch = true;
        self.out.extend_from_slice(format!("%!{text}").as_bytes());
    }

    fn accept(&mut self, byte: u8) -> bool {
        let is_there = self.rest.first() == Some(&byte);
        self.rest = &self.rest[usize::from(is_there)..];
        is_there
    }

    fn number(&mut self) -> Option<usize> {
        let length = self
            .rest
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count();
        let (digits, rest) = self.rest.split_at(length);
        self.rest = rest;
        let number = String::from_utf8_lossy(digits)
            .parse()
            .ok()
            .filter(|&number| number <= WIDEST);
        self.writer.is_unsure |= length > 0 && number.is_none();
        number
    }

    /// Reads a `[n]`, if one comes next.
    fn index(&mut self) {
        if !self.accept(b'[') {
            return;
        }
        self.is_reordered = true;
        let number = self
            .number()
            .filter(|number| (1..=self.values.len()).contains(number));
        self.writer.is_unsure |= !self.accept(b']');
        match number {
            Some(number) => self.next = number - 1,
            None => self.has_bad_index = true,
        }
    }

    /// A width or a precision, written out or taken from the values by `*`.
    fn measure(&mut self, complaint: &str) -> Option<i64> {
        self.index();
        if !self.accept(b'*') {
            return self.number().map(|number| number as i64);
        }
        let value = self.values.get(self.next);
        self.next += usize::from(value.is_some());
        match value.map(|value| &value.data) {
            Some(Data::Int(number, _)) if number.unsigned_abs() <= WIDEST as u64 => Some(*number),
            _ => {
                self.complain(complaint);
                None
            }
        }
    }

    fn directive(&mut self) {
        let mut directive = Directive::default();
        self.has_bad_index = false;
        while let [flag @ (b'#' | b'0' | b'+' | b'-' | b' '), rest @ ..] = self.rest {
            self.rest = rest;
            match flag {
                b'#' => directive.is_alternate = true,
                b'0' => directive.pads_with_zeros = true,
                b'+' => directive.has_plus = true,
                b'-' => directive.pads_right = true,
                _ => directive.has_space = true,
            }
        }
        if let Some(width) = self.measure("(BADWIDTH)") {
            directive.width = width.unsigned_abs() as usize;
            directive.pads_right |= width < 0;
        }
        if self.rest.len() > 1 && self.accept(b'.') {
            directive.precision = usize::try_from(self.measure("(BADPREC)").unwrap_or(0)).ok();
        }
        self.index();
        let start = &self.rest[..self.rest.len().min(4)];
        let Some(verb) = String::from_utf8_lossy(start).chars().next() else {
            return self.complain("(NOVERB)");
        };
        self.writer.is_unsure |= verb == char::REPLACEMENT_CHARACTER;
        self.rest = &self.rest[verb.len_utf8().min(self.rest.len())..];
        directive.verb = verb;
        match self.values.get(self.next) {
            _ if verb == '%' => self.out.push(b'%'),
            _ if self.has_bad_index => self.complain(&format!("{verb}(BADINDEX)")),
            None => self.complain(&format!("{verb}(MISSING)")),
            Some(value) => {
                self.next += 1;
                self.writer.argument(&directive, value, &mut self.out);
            }
        }
    }
}
