//! Unquoted dates and times, as Go's yaml.v3 reads them.

use std::ops::RangeInclusive;

use jiff::civil::Date;

/// Whether Go reads this as a date, a date and time, or an instant with a zone.
pub(super) fn is_timestamp(text: &str) -> bool {
    if text.as_bytes().get(4) != Some(&b'-') {
        return false;
    }
    let (date, time) = text.split_at(text.find(['T', 't', ' ']).unwrap_or(text.len()));
    if parse_date(date).is_none() {
        return false;
    }
    match time.split_at_checked(1) {
        None => true,
        Some((" ", clock)) => is_clock(clock.trim_start_matches(' ')),
        Some((_, rest)) => match rest.find(['Z', '+', '-']) {
            Some(zone) => is_clock(&rest[..zone]) && is_zone(&rest[zone..]),
            None => false,
        },
    }
}

fn parse_date(text: &str) -> Option<Date> {
    let parts: Vec<&str> = text.split('-').collect();
    let [year, month, day] = parts[..] else {
        return None;
    };
    let (month, day) = (number(month, 1..=2)?, number(day, 1..=2)?);
    Date::new(number(year, 4..=4)?, month as i8, day as i8).ok()
}

fn is_clock(text: &str) -> bool {
    let (whole, fraction) = text.split_once(['.', ',']).unwrap_or((text, "0"));
    let parts: Vec<_> = whole.split(':').map(|part| number(part, 1..=2)).collect();
    matches!(parts[..], [Some(..24), Some(..60), Some(..60)]) && is_digits(fraction)
}

fn is_zone(text: &str) -> bool {
    let offset = text.get(1..).unwrap_or_default();
    match offset.split_once(':') {
        Some((hours, minutes)) => {
            number(hours, 2..=2).is_some() && number(minutes, 2..=2).is_some()
        }
        None => text == "Z",
    }
}

fn number(text: &str, widths: RangeInclusive<usize>) -> Option<i16> {
    if widths.contains(&text.len()) && is_digits(text) {
        text.parse().ok()
    } else {
        None
    }
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether a timestamp is already in the form that Go rewrites every timestamp to.
pub(super) fn is_canonical_timestamp(text: &str) -> bool {
    let Some(zone) = text.rfind(['Z', '+', '-']).filter(|&zone| zone >= 19) else {
        return false;
    };
    let fraction = &text[19..zone];
    let is_padded = text.as_bytes()[10] == b'T'
        && text.as_bytes()[16] == b':'
        && text.as_bytes()[18].is_ascii_digit();
    is_padded && !fraction.ends_with('0') && !text[zone..].ends_with("00:00")
}
