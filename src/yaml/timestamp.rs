//! Unquoted dates and times, as Go's yaml.v3 reads them.

/// Whether Go reads this as a date, a date and time, or an instant with a zone.
pub(super) fn is_timestamp(text: &str) -> bool {
    fn number(text: &str, widths: std::ops::RangeInclusive<usize>) -> Option<i16> {
        text.parse().ok().filter(|_| {
            widths.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit())
        })
    }
    fn is_clock(text: &str) -> bool {
        let (whole, fraction) = text.split_once(['.', ',']).unwrap_or((text, "0"));
        let parts: Vec<_> = whole.split(':').map(|part| number(part, 1..=2)).collect();
        matches!(parts[..], [Some(..24), Some(..60), Some(..60)])
            && !fraction.is_empty()
            && fraction.bytes().all(|byte| byte.is_ascii_digit())
    }
    fn is_zone(text: &str) -> bool {
        let offset = text.get(1..).and_then(|offset| offset.split_once(':'));
        text == "Z"
            || offset.is_some_and(|(h, m)| number(h, 2..=2).is_some() && number(m, 2..=2).is_some())
    }
    if text.as_bytes().get(4) != Some(&b'-') {
        return false;
    }
    let (date, time) = text.split_at(text.find(['T', 't', ' ']).unwrap_or(text.len()));
    let [year, month, day] = date.split('-').collect::<Vec<_>>()[..] else {
        return false;
    };
    let (Some(year), Some(month), Some(day)) = (
        number(year, 4..=4),
        number(month, 1..=2),
        number(day, 1..=2),
    ) else {
        return false;
    };
    jiff::civil::Date::new(year, month as i8, day as i8).is_ok()
        && match time.split_at_checked(1) {
            None => true,
            Some((" ", clock)) => is_clock(clock.trim_start_matches(' ')),
            Some((_, rest)) => rest
                .find(['Z', '+', '-'])
                .is_some_and(|at| is_clock(&rest[..at]) && is_zone(&rest[at..])),
        }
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
