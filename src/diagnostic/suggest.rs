//! Spelling suggestions.

/// The candidate that `word` is most likely a misspelling of.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let allowed = (word.len() / 3).clamp(1, 4);
    let plausible = candidates.into_iter().filter(|candidate| candidate.len().abs_diff(word.len()) <= allowed);
    let scored = plausible.map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate));
    scored.filter(|(distance, _)| *distance <= allowed).min_by_key(|(distance, _)| *distance).map(|(_, best)| best)
}

/// Advice for a word that is not among `candidates`: the closest one, or else all of them.
pub fn did_you_mean(word: &str, candidates: &[&str]) -> String {
    match closest(word, candidates.iter().copied()) {
        Some(best) => format!("did you mean `{best}`?"),
        None => format!("use {}", or_list(candidates)),
    }
}

/// Whether two names chosen by a user differ by no more than a slip of the fingers.
///
/// Names that differ in a number or in a one-letter part (`wave-1`, `wave-2`; `zone-a`, `zone-b`) are a series.
pub fn is_near_miss(a: &str, b: &str) -> bool {
    let shortest = a.len().min(b.len());
    let allowed = if shortest < 12 { 1 } else { 2 };
    if a == b || shortest < 3 || a.len().abs_diff(b.len()) > allowed {
        return false;
    }
    let (a, b) = (a.to_lowercase(), b.to_lowercase());
    let stem = |name: &str| -> String {
        name.split('-').filter(|part| part.len() > 1).flat_map(str::chars).filter(|c| !c.is_ascii_digit()).collect()
    };
    let respelt = a.replace(['-', '_', '.'], "") == b.replace(['-', '_', '.'], "");
    respelt || (strsim::osa_distance(&a, &b) <= allowed && stem(&a) != stem(&b))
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
        for (a, b) in [("lab-sett", "lab-set"), ("baner", "banner"), ("Banner", "banner"), ("lab_set", "lab-set")] {
            assert!(is_near_miss(a, b), "{a} {b}");
        }
        for (a, b) in [("wave-1", "wave-2"), ("zone-a", "zone-b"), ("dev", "prod"), ("a", "b"), ("same", "same")] {
            assert!(!is_near_miss(a, b), "{a} {b}");
        }
    }
}
