//! Reading a time by a layout.

use jiff::civil::DateTime;
use jiff::tz::Offset;

use super::{DAYS, MONTHS, Time, elements, is_fraction, is_zone};
use crate::template::fault::{Evaluated, Fault};

impl Time {
    /// `None` if the text is not of this layout.
    pub fn parse(layout: &str, text: &str) -> Evaluated<Option<Self>> {
        let is_rare = |element| {
            matches!(
                element,
                "002" | "__2" | "-07:00:00" | "-070000" | "Z07:00:00"
            )
        };
        let has_named_zone = layout.contains("MST") && !text.contains("UTC");
        if has_named_zone || elements(layout).any(is_rare) {
            return Err(Fault::unknown("dates of this layout are not read offline"));
        }
        let mut reading = Reading {
            rest: text,
            month: 1,
            day: 1,
            ..Reading::default()
        };
        let mut elements = elements(layout).peekable();
        while let Some(element) = elements.next() {
            let has_fraction = elements.peek().is_some_and(|next| is_fraction(next));
            if reading.element(element, has_fraction).is_none() {
                return Ok(None);
            }
        }
        Ok(reading.finish())
    }
}

#[derive(Default)]
struct Reading<'a> {
    rest: &'a str,
    year: i32,
    month: i32,
    day: i32,
    hour: i32,
    minute: i32,
    second: i32,
    nanosecond: i32,
    offset: i32,
    is_afternoon: Option<bool>,
}

impl Reading<'_> {
    fn number(&mut self, least: usize, most: usize) -> Option<i32> {
        let length = self
            .rest
            .bytes()
            .take(most)
            .take_while(u8::is_ascii_digit)
            .count();
        let (digits, rest) = self.rest.split_at(length);
        self.rest = rest;
        digits.parse().ok().filter(|_| length >= least)
    }

    /// The position among `names` of the one that comes next.
    fn name(&mut self, names: &[&str], is_short: bool) -> Option<i32> {
        for (name, index) in names.iter().zip(0..) {
            let name = if is_short { &name[..3] } else { name };
            if self
                .rest
                .get(..name.len())
                .is_some_and(|next| next.eq_ignore_ascii_case(name))
            {
                self.rest = &self.rest[name.len()..];
                return Some(index);
            }
        }
        None
    }

    fn fraction(&mut self) -> Option<usize> {
        let digits = self.rest.strip_prefix(['.', ','])?;
        let length = digits.bytes().take_while(u8::is_ascii_digit).count();
        let kept = &digits[..length.min(9)];
        self.nanosecond = kept.parse::<i32>().ok()? * 10i32.pow(9 - kept.len() as u32);
        self.rest = &digits[length..];
        Some(length)
    }

    fn element(&mut self, element: &str, has_fraction: bool) -> Option<()> {
        let width = element.len();
        match element {
            "January" | "Jan" => self.month = self.name(&MONTHS, width == 3)? + 1,
            "Monday" | "Mon" => drop(self.name(&DAYS, width == 3)?),
            "MST" => self.rest = self.rest.strip_prefix("UTC")?,
            "2006" => self.year = self.number(4, 4)?,
            "06" => self.year = (self.number(2, 2)? + 31) % 100 + 1969,
            "1" | "01" => self.month = self.number(width, 2)?,
            "2" | "02" => self.day = self.number(width, 2)?,
            "_2" => {
                self.rest = self.rest.strip_prefix(' ').unwrap_or(self.rest);
                self.day = self.number(1, 2)?;
            }
            "15" => self.hour = self.number(1, 2)?,
            "3" | "03" => self.hour = self.number(width, 2).filter(|&hour| hour <= 12)?,
            "4" | "04" => self.minute = self.number(width, 2)?,
            "5" | "05" => {
                self.second = self.number(width, 2)?;
                if !has_fraction {
                    self.fraction();
                }
            }
            "PM" | "pm" => self.is_afternoon = Some(self.name(&["am", "pm"], false)? == 1),
            " " if self.rest.is_empty() || self.rest.starts_with(' ') => {
                self.rest = self.rest.trim_start_matches(' ');
            }
            _ if is_zone(element) => self.zone(element)?,
            _ if is_fraction(element) => {
                if self.fraction() != Some(width - 1) && element.ends_with('0') {
                    return None;
                }
            }
            _ => self.rest = self.rest.strip_prefix(element)?,
        }
        Some(())
    }

    fn zone(&mut self, element: &str) -> Option<()> {
        if element.starts_with('Z')
            && let Some(rest) = self.rest.strip_prefix('Z')
        {
            self.rest = rest;
            return Some(());
        }
        let sign = 2 * self.name(&["-", "+"], false)? - 1;
        let hours = self.number(2, 2)?;
        if element.contains(':') {
            self.rest = self.rest.strip_prefix(':')?;
        }
        let minutes = if element.len() > 3 {
            self.number(2, 2)?
        } else {
            0
        };
        self.offset = sign * 60 * (60 * hours + minutes);
        Some(())
    }

    fn finish(self) -> Option<Time> {
        let hour = match self.is_afternoon {
            Some(true) if self.hour < 12 => self.hour + 12,
            Some(false) if self.hour == 12 => 0,
            _ => self.hour,
        };
        let [month, day, hour, minute, second] =
            [self.month, self.day, hour, self.minute, self.second].map(|part| part as i8);
        let civil = DateTime::new(
            self.year as i16,
            month,
            day,
            hour,
            minute,
            second,
            self.nanosecond,
        );
        let offset = Offset::from_seconds(self.offset).ok()?;
        let instant = offset.to_timestamp(civil.ok()?).ok()?;
        self.rest.is_empty().then_some(Time { instant, offset })
    }
}
