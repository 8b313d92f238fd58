//! Versions and constraints as sprig reads them, which is more loosely than the standard does.

use std::sync::LazyLock;

use regex::Regex;
use semver::{BuildMetadata, Prerelease};

pub struct Version {
    pub parts: semver::Version,
    pub original: String,
}

const WRITTEN: &str = r"v?[0-9xX*]+(?:\.[0-9xX*]+){0,2}(?:-[0-9A-Za-z.-]+)?(?:\+[0-9A-Za-z.-]+)?";

static RANGE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(r"({WRITTEN})\s+-\s+({WRITTEN})")).expect("the pattern is valid")
});
static COMPARISON: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!(r"^\s*(!=|>=|=>|<=|=<|~>|[=><~^]|)\s*({WRITTEN})(?:\s*,\s*|\s+|$)");
    Regex::new(&pattern).expect("the pattern is valid")
});

/// A version, of which only the first `given` numbers were written out.
struct Bound {
    parts: semver::Version,
    given: usize,
}

impl Bound {
    fn parse(text: &str, takes_wildcards: bool) -> Option<Self> {
        let text = text.strip_prefix('v').unwrap_or(text);
        let (text, build) = text
            .split_once('+')
            .map_or((text, None), |(a, b)| (a, Some(b)));
        let (text, pre) = text
            .split_once('-')
            .map_or((text, None), |(a, b)| (a, Some(b)));
        if [pre, build].contains(&Some("")) || text.split('.').count() > 3 {
            return None;
        }
        let (mut numbers, mut given) = ([0; 3], 0);
        for part in text.split('.') {
            if takes_wildcards && matches!(part, "x" | "X" | "*") {
                break;
            }
            numbers[given] = part.parse().ok()?;
            given += 1;
        }
        let mut parts = semver::Version::new(numbers[0], numbers[1], numbers[2]);
        parts.pre = Prerelease::new(pre.unwrap_or_default()).ok()?;
        parts.build = BuildMetadata::new(build.unwrap_or_default()).ok()?;
        Some(Self { parts, given })
    }

    fn admits(&self, operator: &str, version: &semver::Version) -> bool {
        let (bound, order) = (&self.parts, version.cmp_precedence(&self.parts));
        let numbers = |of: &semver::Version| [of.major, of.minor, of.patch];
        let order_of_first = |count: usize| numbers(version)[..count].cmp(&numbers(bound)[..count]);
        let is_zero = numbers(bound) == [0; 3];
        match (operator, self.given) {
            ("<", _) => order.is_lt(),
            (">=" | "=>", _) => order.is_ge(),
            ("" | "=", 3) => order.is_eq(),
            ("!=", 0 | 3) => order.is_ne(),
            ("!=", 2) => order_of_first(2).is_ne() || version.pre != bound.pre,
            ("!=", given) => order_of_first(given).is_ne(),
            (">", 0 | 3) => order.is_gt(),
            (">", given) => order_of_first(given).is_gt(),
            ("<=" | "=<", 3) => order.is_le(),
            ("<=" | "=<", 1) => order_of_first(1).is_le(),
            ("<=" | "=<", _) => order_of_first(2).is_le(),
            ("^", given) if bound.major > 0 || given == 1 => {
                order.is_ge() && order_of_first(1).is_eq()
            }
            ("^", given) if bound.minor > 0 || given == 2 => {
                order.is_ge() && order_of_first(2).is_eq()
            }
            ("^", _) => order.is_ge() && order_of_first(3).is_eq(),
            (_, 0 | 3) if is_zero => order.is_ge(),
            (_, given) => order.is_ge() && order_of_first(given.min(2)).is_eq(),
        }
    }
}

impl Version {
    pub fn of(major: u64, minor: u64, patch: u64) -> Self {
        let parts = semver::Version::new(major, minor, patch);
        Self {
            original: parts.to_string(),
            parts,
        }
    }

    /// A version that is written with a `v` if this one is.
    pub fn with_numbers(&self, major: u64, minor: u64, patch: u64) -> Self {
        let mut new = Self::of(major, minor, patch);
        if self.original.starts_with('v') {
            new.original.insert(0, 'v');
        }
        new
    }

    pub fn parse(text: &str) -> Option<Self> {
        // sprig's library has limits too, and these bytes are not counted as a value's.
        let parts = Bound::parse(text, false)
            .filter(|_| text.len() <= 256)?
            .parts;
        Some(Self {
            parts,
            original: text.into(),
        })
    }

    /// `None` if the constraint cannot be read.
    pub fn satisfies(&self, constraint: &str) -> Option<bool> {
        let mut is_satisfied = false;
        for alternative in RANGE.replace_all(constraint, ">= $1, <= $2").split("||") {
            is_satisfied |= self.satisfies_all(alternative)?;
        }
        Some(is_satisfied)
    }

    fn satisfies_all(&self, mut rest: &str) -> Option<bool> {
        let (mut holds, mut names_prerelease) = (true, false);
        loop {
            let (whole, [operator, written]) = COMPARISON.captures(rest)?.extract();
            let bound = Bound::parse(written, true)?;
            holds &= bound.admits(operator, &self.parts);
            names_prerelease |= !bound.parts.pre.is_empty();
            rest = &rest[whole.len()..];
            if rest.is_empty() {
                return Some(holds && (names_prerelease || self.parts.pre.is_empty()));
            }
        }
    }
}
