//! Spelling suggestions.

use std::collections::BTreeMap;

/// The candidate that `word` is most likely a misspelling of.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let allowed = (word.len() / 3).clamp(1, 4);
    let mut best = None;
    let mut best_distance = allowed + 1;
    for candidate in candidates {
        if candidate.len().abs_diff(word.len()) > allowed {
            continue;
        }
        let distance = strsim::osa_distance(&word, &candidate.to_lowercase());
        if distance < best_distance {
            best = Some(candidate);
            best_distance = distance;
        }
    }
    best
}

/// Advice for a word that is not among `candidates`: the closest one, or else all of them.
pub fn did_you_mean(word: &str, candidates: &[&str]) -> String {
    match closest(word, candidates.iter().copied()) {
        Some(best) => format!("did you mean `{best}`?"),
        None => format!("use {}", or_list(candidates)),
    }
}

/// Names that a user chose, to be searched for those that differ from another by a slip of the
/// fingers.
///
/// Names that differ only in numbers or one-letter parts (`wave-1`, `wave-2`; `zone-a`, `zone-b`)
/// are a series, not slips.
pub struct Names<'a> {
    /// By stem, so that a long series is ruled out at once.
    series: BTreeMap<String, Vec<(usize, &'a str)>>,
}

fn stem(name: &str) -> String {
    let letters = name
        .split(['-', '_', '.'])
        .filter(|part| part.len() > 1)
        .flat_map(str::chars);
    letters
        .filter(|c| !c.is_ascii_digit())
        .map(|c| c.to_ascii_lowercase())
        .collect()
}

impl<'a> Names<'a> {
    pub fn new(names: impl Iterator<Item = &'a str>) -> Self {
        let mut series: BTreeMap<String, Vec<_>> = BTreeMap::new();
        for (index, name) in names.enumerate() {
            series.entry(stem(name)).or_default().push((index, name));
        }
        Self { series }
    }

    /// The positions of the names that `name` may be a slip for.
    pub fn near(&self, name: &str) -> impl Iterator<Item = usize> {
        let own = stem(name);
        let own_letters = letter_set(&own);
        let mut positions = Vec::new();
        for (other, names) in &self.series {
            // These two tests are cheap, and rule out nearly every other series.
            if other.len().abs_diff(own.len()) > 3
                || (letter_set(other) ^ own_letters).count_ones() > 4
            {
                continue;
            }
            let is_same_series = *other == own;
            for &(position, candidate) in names {
                if is_slip(name, candidate, is_same_series) {
                    positions.push(position);
                }
            }
        }
        positions.into_iter()
    }
}

/// One bit for each character that the text has.
fn letter_set(text: &str) -> u128 {
    let mut set = 0;
    for byte in text.bytes() {
        set |= 1 << (byte & 127);
    }
    set
}

fn is_slip(a: &str, b: &str, is_same_series: bool) -> bool {
    let shortest = a.len().min(b.len());
    let allowed = if shortest < 12 { 1 } else { 2 };
    if a == b || shortest < 3 || a.len().abs_diff(b.len()) > allowed {
        return false;
    }
    let bare = |name| {
        str::bytes(name)
            .filter(u8::is_ascii_alphanumeric)
            .map(|byte| byte.to_ascii_lowercase())
    };
    if is_same_series {
        bare(a).eq(bare(b))
    } else {
        strsim::osa_distance(a, b) <= allowed
    }
}

/// Words as `` `a`, `b` or `c` ``.
pub fn or_list(words: &[&str]) -> String {
    let quoted: Vec<String> = words.iter().map(|word| format!("`{word}`")).collect();
    match quoted.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} or {last}", rest.join(", ")),
        _ => quoted.concat(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn near_misses_are_typos_and_not_series() {
        let is_near_miss = |a, b| Names::new([b].into_iter()).near(a).next().is_some();
        for (a, b) in [
            ("lab-sett", "lab-set"),
            ("baner", "banner"),
            ("Banner", "banner"),
            ("lab_set", "lab-set"),
        ] {
            assert!(is_near_miss(a, b), "{a} {b}");
        }
        for (a, b) in [
            ("wave-1", "wave-2"),
            ("zone-a", "zone-b"),
            ("dev", "prod"),
            ("a", "b"),
            ("same", "same"),
        ] {
            assert!(!is_near_miss(a, b), "{a} {b}");
        }
    }
}
