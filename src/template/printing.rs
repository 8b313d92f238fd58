//! Writing text and values to the output, with notes on missing or garbled values.

use std::ops::Range;

use super::control::Program;
use super::dialect::HOLE;
use super::evaluate::{Machine, Running};
use super::format;
use super::note::Concern;
use super::value::{Data, Value};

impl<'a> Program<'a> {
    pub(super) fn write_text(self, machine: &mut Machine<'a>, range: &Range<usize>) -> Running<()> {
        machine.spend(1 + range.len() / 256, range)?;
        let mut write = |part: Range<usize>, is_secret| {
            let bytes = &self.text.as_bytes()[part.clone()];
            let pushed = machine.output.push(bytes, part, false, is_secret);
            machine.within_limits(pushed, range)
        };
        let mut start = range.start;
        let first = self.secrets.partition_point(|secret| secret.end <= start);
        for secret in self.secrets[first..]
            .iter()
            .take_while(|secret| secret.start < range.end)
        {
            let part = secret.start.max(start)..secret.end.min(range.end);
            write(start..part.start, false)?;
            start = part.end;
            write(part, true)?;
        }
        write(start..range.end, false)
    }

    pub(super) fn print(
        self,
        machine: &mut Machine<'a>,
        value: &Value,
        at: &Range<usize>,
    ) -> Running<()> {
        let survey = match value.survey() {
            Ok(survey) => survey,
            Err(fault) => return machine.within_limits(Err(fault), at),
        };
        machine.spend(survey.text_size / 64, at)?;
        let written;
        let bytes: &[u8] = match (&survey.doubt, &value.data) {
            (_, Data::Opaque(stand_in)) => stand_in,
            (Some(why), _) => {
                machine.host.cast_doubt(why);
                HOLE.as_bytes()
            }
            (None, Data::Missing | Data::Nil) => b"<no value>",
            (None, Data::String(bytes)) => bytes,
            (None, _) => {
                written = format::plain(value);
                &written
            }
        };
        let is_suspect = value.is_nil() || survey.marks.remark.is_some();
        if is_suspect {
            // The text around the action is searched below.
            machine.spend(16, at)?;
        }
        if is_suspect && !machine.output.is_in_comment() {
            if !value.is_nil() && self.is_left_to_the_cluster(machine, at) {
                machine.host.test(survey.marks);
            }
            machine.host.print(survey.marks);
            if value.is_nil() && survey.marks.remark.is_none() && machine.host.is_certain() {
                let message = "this has no value, so the result holds the text <no value>";
                let help = "check the names in it, or add `| default ...`";
                machine
                    .host
                    .note(Concern::MissingValue.note(message, help).at(at.clone()));
            }
        }
        if !survey.marks.is_secret
            && let Some(text) = number_with_trailing_zero(bytes)
        {
            let shorter = text.trim_end_matches('0').trim_end_matches('.');
            let message = format!("this gives `{text}`, which unquoted is the number `{shorter}`");
            let note = Concern::Number(text.into()).note(message, "put quotes around the action");
            machine.host.note(note.at(at.clone()));
        }
        let pushed = machine
            .output
            .push(bytes, at.clone(), true, survey.marks.is_secret);
        machine.within_limits(pushed, at)
    }

    /// Whether the hub prints into an action of the cluster that tests the value, or keeps it for a
    /// later one.
    fn is_left_to_the_cluster(self, machine: &Machine, at: &Range<usize>) -> bool {
        const TESTS: [&str; 9] = [
            "default", "empty", "eq", "ne", "if", "with", "or", "not", ":=",
        ];
        let Some(before) = machine.output.open_action() else {
            return false;
        };
        let rest = &self.text[self.text.ceil_char_boundary(at.end)..];
        let after = rest[..rest.floor_char_boundary(500)]
            .lines()
            .next()
            .unwrap_or_default();
        let action = format!("{} {after}", String::from_utf8_lossy(before));
        action
            .split([' ', '(', '|'])
            .any(|word| TESTS.contains(&word))
    }
}

/// Text such as `4.20`, which is nearly always a version.
fn number_with_trailing_zero(bytes: &[u8]) -> Option<&str> {
    if bytes.len() > 10 || !bytes.ends_with(b"0") || bytes.starts_with(b"0") {
        return None;
    }
    let text = str::from_utf8(bytes).ok()?;
    let (whole, fraction) = text.split_once('.')?;
    let is_number =
        whole.parse::<u32>().is_ok() && fraction.parse::<u32>().is_ok_and(|part| part > 0);
    is_number.then_some(text)
}
