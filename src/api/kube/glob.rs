//! Patterns for names, as Go's `filepath.Match` reads them.

use std::iter::Peekable;
use std::ops::RangeInclusive;
use std::str::Chars;

#[derive(Debug, PartialEq)]
pub struct BadPattern;

enum GlobToken {
    Star,
    One {
        ranges: Vec<RangeInclusive<char>>,
        is_negated: bool,
    },
}

/// Whether a name fits a pattern with `*`, `?`, `[a-c]` and `[^a]`. Go notices a mistake only if
/// the name fits as far as the `*` before it.
pub fn matches(pattern: &str, name: &str) -> Result<bool, BadPattern> {
    let name: Vec<char> = name.chars().collect();
    // Whether the pattern so far fits the first so many characters of the name.
    let mut fits = vec![false; name.len() + 1];
    fits[0] = true;
    let mut is_reached = true;
    let mut rest = pattern.chars().peekable();
    while let Some(first) = rest.next() {
        match token(first, &mut rest) {
            None if is_reached => return Err(BadPattern),
            None => return Ok(false),
            Some(GlobToken::Star) => {
                let first = fits.iter().position(|&does| does).unwrap_or(fits.len());
                is_reached = first < fits.len();
                fits[first..].fill(true);
            }
            Some(GlobToken::One { ranges, is_negated }) => {
                for (index, c) in name.iter().enumerate().rev() {
                    let is_listed = ranges.iter().any(|range| range.contains(c));
                    fits[index + 1] = fits[index] && is_listed != is_negated;
                }
                fits[0] = false;
            }
        }
    }
    Ok(fits[name.len()])
}

fn token(first: char, rest: &mut Peekable<Chars>) -> Option<GlobToken> {
    let (mut ranges, mut is_negated) = (Vec::new(), false);
    match first {
        '*' => return Some(GlobToken::Star),
        '?' => is_negated = true,
        '[' => {
            is_negated = rest.next_if_eq(&'^').is_some();
            while ranges.is_empty() || rest.next_if_eq(&']').is_none() {
                let low = class_member(rest)?;
                let high = match rest.next_if_eq(&'-') {
                    Some(_) => class_member(rest)?,
                    None => low,
                };
                ranges.push(low..=high);
            }
        }
        '\\' => ranges.push(rest.next().map(|c| c..=c)?),
        c => ranges.push(c..=c),
    }
    Some(GlobToken::One { ranges, is_negated })
}

fn class_member(rest: &mut Peekable<Chars>) -> Option<char> {
    match rest.next()? {
        '-' | ']' => None,
        '\\' => rest.next(),
        c => Some(c),
    }
}

#[cfg(test)]
mod tests {
    use super::{BadPattern, matches};

    #[test]
    fn patterns_are_read_as_in_go() {
        let cases = [
            ("*", Ok(true)),
            ("app-?", Ok(true)),
            ("a*p*b", Ok(true)),
            ("app", Ok(false)),
            ("app-[a-c]", Ok(true)),
            ("app-[xb]", Ok(true)),
            ("app-[^b]", Ok(false)),
            ("app\\-b", Ok(true)),
            ("web-[", Err(BadPattern)),
            ("app-[]", Err(BadPattern)),
            ("app-[b-]", Err(BadPattern)),
            ("app\\", Err(BadPattern)),
            ("app*[", Err(BadPattern)),
            ("web*[", Ok(false)),
        ];
        for (pattern, expected) in cases {
            assert_eq!(matches(pattern, "app-b"), expected, "{pattern}");
        }
    }
}
