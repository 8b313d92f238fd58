//! Amounts of a resource.

/// A Kubernetes quantity such as `7500m` or `16Gi`.
pub fn quantity(text: &str) -> Option<f64> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let power = |prefix: &str, prefixes: [&str; 6]| {
        Some(prefixes.iter().position(|known| *known == prefix)? as i32 + 1)
    };
    let scale = match &text[number.len()..] {
        "" => 1.0,
        "m" => 1e-3,
        unit => match power(unit, ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]) {
            Some(power) => 1024f64.powi(power),
            None => 1000f64.powi(power(unit, ["k", "M", "G", "T", "P", "E"])?),
        },
    };
    Some(number.parse::<f64>().ok()? * scale)
}
