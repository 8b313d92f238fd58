//! Amounts of a resource.

const DECIMAL_UNITS: [&str; 6] = ["k", "M", "G", "T", "P", "E"];
const BINARY_UNITS: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/// The value of a quantity such as `7500m` or `16Gi`.
pub fn parse(text: &str) -> Option<f64> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = &text[number.len()..];
    Some(number.parse::<f64>().ok()? * scale(unit)?)
}

fn scale(unit: &str) -> Option<f64> {
    match unit {
        "" => Some(1.0),
        "m" => Some(1e-3),
        _ if unit.ends_with('i') => Some(1024f64.powi(power(unit, BINARY_UNITS)?)),
        _ => Some(1000f64.powi(power(unit, DECIMAL_UNITS)?)),
    }
}

fn power(unit: &str, units: [&str; 6]) -> Option<i32> {
    let index = units.iter().position(|known| *known == unit)?;
    Some(index as i32 + 1)
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn units_scale_the_number() {
        let cases = [
            ("8", Some(8.0)),
            ("7500m", Some(7.5)),
            ("2k", Some(2e3)),
            ("1.5G", Some(1.5e9)),
            ("2Ki", Some(2048.0)),
            ("1e3", Some(1e3)),
            ("1K", None),
            ("Gi", None),
            ("", None),
        ];
        for (text, expected) in cases {
            assert_eq!(parse(text), expected, "{text}");
        }
    }
}
