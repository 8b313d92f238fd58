//! Durations in nanoseconds, read and written as Go does.

/// The nanoseconds of text such as `-1.5h30m`.
pub fn parse_duration(text: &str) -> Option<i64> {
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut total = None;
    while !rest.is_empty() {
        let (number, after) = rest.split_at(rest.find(|c| !is_numeric(c))?);
        let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        let unit = match unit {
            "ns" => 1.0,
            "us" | "µs" | "μs" => 1e3,
            "ms" => 1e6,
            "s" => 1e9,
            "m" => 6e10,
            "h" => 3.6e12,
            _ => return None,
        };
        let part = Some(number.parse::<f64>().ok()? * unit).filter(|&part| part < 9.2e18)?;
        total = Some(total.unwrap_or(0i64).checked_add(part.round() as i64)?);
        rest = after;
    }
    total.map(|total| if text.starts_with('-') { -total } else { total })
}

pub fn format_duration(nanoseconds: i64) -> String {
    let (sign, length) = (
        if nanoseconds < 0 { "-" } else { "" },
        nanoseconds.unsigned_abs(),
    );
    let decimal = |length: u64, places: u32| {
        let (unit, width) = (10u64.pow(places), places as usize);
        let text = format!("{}.{:0width$}", length / unit, length % unit);
        text.trim_end_matches('0').trim_end_matches('.').to_string()
    };
    let (minutes, seconds) = (length / 60_000_000_000, decimal(length % 60_000_000_000, 9));
    match length {
        1..1_000 => format!("{sign}{length}ns"),
        1_000..1_000_000 => format!("{sign}{}µs", decimal(length, 3)),
        1_000_000..1_000_000_000 => format!("{sign}{}ms", decimal(length, 6)),
        _ if minutes == 0 => format!("{sign}{seconds}s"),
        _ if minutes < 60 => format!("{sign}{minutes}m{seconds}s"),
        _ => format!("{sign}{}h{}m{seconds}s", minutes / 60, minutes % 60),
    }
}
