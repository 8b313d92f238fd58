//! Amounts of a resource.

const DECIMAL_UNITS: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY_UNITS: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/// The power of ten of the first decimal unit. Kubernetes rounds anything finer up.
const NANO: i64 = -9;

/// The value of a quantity such as `7500m` or `16Gi`.
pub fn parse(text: &str) -> Option<f64> {
    let amount = Amount::read(text)?;
    let sign = if amount.is_negative { "-" } else { "" };
    let digits = amount.digits.iter().rev();
    let digits: String = digits.map(|digit| char::from(b'0' + digit)).collect();
    format!("{sign}0{digits}e{}", amount.exponent).parse().ok()
}

/// A quantity's exact value, which is the same for all its spellings.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Amount {
    is_negative: bool,
    /// The least significant comes first, and neither end is zero.
    digits: Vec<u8>,
    exponent: i64,
}

impl Amount {
    /// As in Kubernetes, missing digits mean zero.
    pub fn read(text: &str) -> Option<Self> {
        if text.is_empty() {
            return None;
        }
        let (whole, rest) = split_digits(text.strip_prefix(['+', '-']).unwrap_or(text));
        let (fraction, unit) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        let (power_of_ten, power_of_1024) = scale(unit)?;
        let digits = whole.bytes().chain(fraction.bytes()).rev();
        let mut amount = Self {
            is_negative: text.starts_with('-'),
            digits: digits.map(|digit| digit - b'0').collect(),
            exponent: power_of_ten - fraction.len() as i64,
        };
        for _ in 0..power_of_1024 {
            amount.multiply_and_add(1024, 0);
        }
        amount.round_up();
        Some(amount.trimmed())
    }

    fn multiply_and_add(&mut self, factor: u32, mut carry: u32) {
        for digit in &mut self.digits {
            carry += u32::from(*digit) * factor;
            *digit = (carry % 10) as u8;
            carry /= 10;
        }
        while carry > 0 {
            self.digits.push((carry % 10) as u8);
            carry /= 10;
        }
    }

    fn round_up(&mut self) {
        if self.exponent >= NANO {
            return;
        }
        let too_fine = self.digits.len().min((NANO - self.exponent) as usize);
        let has_remainder = self.digits.drain(..too_fine).any(|digit| digit > 0);
        self.exponent = NANO;
        self.multiply_and_add(1, u32::from(has_remainder));
    }

    fn trimmed(mut self) -> Self {
        while self.digits.last() == Some(&0) {
            self.digits.pop();
        }
        let Some(zeros) = self.digits.iter().position(|digit| *digit > 0) else {
            return Self::default();
        };
        self.digits.drain(..zeros);
        self.exponent += zeros as i64;
        self
    }
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// The powers of 10 and of 1024 that a unit or an exponent stands for.
fn scale(unit: &str) -> Option<(i64, usize)> {
    if let Some(index) = DECIMAL_UNITS.iter().position(|known| *known == unit) {
        return Some((NANO + 3 * index as i64, 0));
    }
    if let Some(index) = BINARY_UNITS.iter().position(|known| *known == unit) {
        return Some((0, index + 1));
    }
    let exponent: i32 = unit.strip_prefix(['e', 'E'])?.parse().ok()?;
    Some((exponent.into(), 0))
}

#[cfg(test)]
mod tests {
    use super::{Amount, parse};

    #[test]
    fn units_scale_the_number() {
        let cases = [
            ("8", Some(8.0)),
            ("7500m", Some(7.5)),
            ("2k", Some(2e3)),
            ("1.5G", Some(1.5e9)),
            ("2Ki", Some(2048.0)),
            ("1e3", Some(1e3)),
            ("-5u", Some(-5e-6)),
            ("1K", None),
            ("Gi", Some(0.0)),
            ("1.2.3", None),
            ("", None),
        ];
        for (text, expected) in cases {
            assert_eq!(parse(text), expected, "{text}");
        }
    }

    #[test]
    fn amounts_are_exact() {
        let cases = [
            ("1Gi", "1024Mi", true),
            ("4.10", "4.1", true),
            ("0.5Ki", "512", true),
            ("M", "-0", true),
            ("1E", "1e18", true),
            ("0.1n", "1n", true),
            ("1e-2000000000", "1n", true),
            ("1G", "1Gi", false),
            ("1", "-1", false),
            ("12345678901234567890", "12345678901234567891", false),
        ];
        for (a, b, expected) in cases {
            let [a_amount, b_amount] = [a, b].map(|text| Amount::read(text).unwrap());
            assert_eq!(a_amount == b_amount, expected, "{a} and {b}");
        }
    }
}
