//! Times and durations, read and written as Go does.

mod duration;
mod reading;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

use super::steps;

pub use duration::{format_duration, parse_duration};

#[derive(Clone, Copy, PartialEq)]
pub struct Time {
    pub instant: Timestamp,
    pub offset: Offset,
}

pub const RFC_3339: &str = "2006-01-02T15:04:05.999999999Z07:00";

pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const DAYS: [&str; 7] = [
    "Sunday",
    "Monday",
    "Tuesday",
    "Wednesday",
    "Thursday",
    "Friday",
    "Saturday",
];

/// The parts of Go's reference time. Of two that start alike, the longer comes first.
const ELEMENTS: [&str; 32] = [
    "January",
    "Jan",
    "Monday",
    "Mon",
    "MST",
    "2006",
    "002",
    "01",
    "02",
    "03",
    "04",
    "05",
    "06",
    "15",
    "1",
    "2",
    "__2",
    "_2",
    "3",
    "4",
    "5",
    "PM",
    "pm",
    "-07:00:00",
    "-070000",
    "-07:00",
    "-0700",
    "-07",
    "Z07:00:00",
    "Z07:00",
    "Z0700",
    "Z07",
];

/// The element that a layout starts with, or else its first character.
fn next_element(layout: &str) -> &str {
    if let [b'.' | b',', digit @ (b'0' | b'9'), ..] = layout.as_bytes() {
        let rest = layout[1..].trim_start_matches(char::from(*digit));
        if !rest.starts_with(|c: char| c.is_ascii_digit()) {
            return &layout[..layout.len() - rest.len()];
        }
    }
    let is_word = |name: &str| layout[name.len()..].starts_with(|c: char| c.is_ascii_lowercase());
    match ELEMENTS
        .into_iter()
        .find(|element| layout.starts_with(element))
    {
        Some("_2") if layout.starts_with("_2006") => "_",
        Some(name @ ("Jan" | "Mon")) if is_word(name) => &layout[..1],
        Some(element) => element,
        None => &layout[..layout.ceil_char_boundary(1)],
    }
}

fn elements(mut layout: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let element = Some(next_element(layout)).filter(|element| !element.is_empty())?;
        steps::count_steps(1);
        layout = &layout[element.len()..];
        Some(element)
    })
}

fn is_zone(element: &str) -> bool {
    element.len() > 1 && element.starts_with(['-', 'Z'])
}

fn is_fraction(element: &str) -> bool {
    element.len() > 1 && element.starts_with(['.', ','])
}

impl Time {
    pub fn utc(instant: Timestamp) -> Self {
        Self {
            instant,
            offset: Offset::UTC,
        }
    }

    /// The start of the year 1.
    pub fn zero() -> Self {
        Self::utc(Timestamp::constant(-62_135_596_800, 0))
    }

    pub fn civil(self) -> DateTime {
        self.offset.to_datetime(self.instant)
    }

    /// An unquoted date or time of YAML.
    pub fn from_yaml(text: &str) -> Option<Self> {
        let layouts = [
            "2006-1-2T15:4:5Z07:00",
            "2006-1-2t15:4:5Z07:00",
            "2006-1-2 15:4:5",
            "2006-1-2",
        ];
        layouts
            .into_iter()
            .find_map(|layout| Self::parse(layout, text).ok()?)
    }

    pub fn format(self, layout: &str) -> String {
        elements(layout)
            .map(|element| self.element(element))
            .collect()
    }

    fn element(self, element: &str) -> String {
        let civil = self.civil();
        let month = MONTHS[civil.month() as usize - 1];
        let day = DAYS[civil.weekday().to_sunday_zero_offset() as usize];
        let padded = |number: i8| format!("{number:0width$}", width = element.len());
        match element {
            "January" => month.into(),
            "Jan" => month[..3].into(),
            "Monday" => day.into(),
            "Mon" => day[..3].into(),
            "MST" if self.offset == Offset::UTC => "UTC".into(),
            "MST" => self.zone("-0700"),
            "2006" => format!("{:04}", civil.year()),
            "06" => format!("{:02}", civil.year() % 100),
            "002" => format!("{:03}", civil.day_of_year()),
            "__2" => format!("{:3}", civil.day_of_year()),
            "_2" => format!("{:2}", civil.day()),
            "1" | "01" => padded(civil.month()),
            "2" | "02" => padded(civil.day()),
            "15" => padded(civil.hour()),
            "3" | "03" => padded((civil.hour() + 11) % 12 + 1),
            "4" | "04" => padded(civil.minute()),
            "5" | "05" => padded(civil.second()),
            "PM" if civil.hour() < 12 => "AM".into(),
            "pm" if civil.hour() < 12 => "am".into(),
            _ if is_zone(element) => self.zone(element),
            _ if is_fraction(element) => {
                let all = format!("{}{:09}", &element[..1], civil.subsec_nanosecond());
                let digits = &all[..element.len().min(10)];
                if element.ends_with('0') {
                    return digits.into();
                }
                digits
                    .trim_end_matches('0')
                    .trim_end_matches(['.', ','])
                    .into()
            }
            _ => element.into(),
        }
    }

    fn zone(self, element: &str) -> String {
        let seconds = self.offset.seconds();
        if seconds == 0 && element.starts_with('Z') {
            return "Z".into();
        }
        let (sign, minutes) = (if seconds < 0 { '-' } else { '+' }, seconds.abs() / 60);
        let colon = if element.contains(':') { ":" } else { "" };
        let whole = format!(
            "{sign}{:02}{colon}{:02}{colon}00",
            minutes / 60,
            minutes % 60
        );
        whole[..element.len()].into()
    }
}
