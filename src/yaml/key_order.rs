//! The order in which Go's yaml.v3 writes keys: numbers by value, so that `a9` comes before `a10`.

use std::cmp::Ordering;

pub(super) fn compare(a: &str, b: &str) -> Ordering {
    let common = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
    let common = a.floor_char_boundary(common);
    let (Some(left), Some(right)) = (a[common..].chars().next(), b[common..].chars().next()) else {
        return a.len().cmp(&b.len());
    };
    let (left_is_letter, right_is_letter) = (left.is_alphabetic(), right.is_alphabetic());
    if left_is_letter && right_is_letter {
        return left.cmp(&right);
    }
    let number_start = a[..common]
        .trim_end_matches(|c: char| c.is_ascii_digit())
        .len();
    if left_is_letter || right_is_letter {
        // Letters come last, except where they end a number that the other key may continue.
        let letters_last = left_is_letter.cmp(&right_is_letter);
        return if number_start < common {
            letters_last.reverse()
        } else {
            letters_last
        };
    }
    number(&a[number_start..])
        .cmp(&number(&b[number_start..]))
        .then(left.cmp(&right))
}

/// The leading digits as a sort key: their value, then how many there are.
fn number(text: &str) -> (usize, &str, usize) {
    let digits = &text[..text.bytes().take_while(u8::is_ascii_digit).count()];
    let significant = digits.trim_start_matches('0');
    (significant.len(), significant, digits.len())
}

#[cfg(test)]
mod tests {
    use super::compare;

    #[test]
    fn the_order_is_total_and_natural() {
        let keys = [
            "", "_x", "1", "01", "9", "10", "A", "a", "a-b", "a.b", "a1b", "a1-", "a9", "a10",
            "ab", "é",
        ];
        for (i, a) in keys.iter().enumerate() {
            for (j, b) in keys.iter().enumerate() {
                assert_eq!(compare(a, b), i.cmp(&j), "{a} {b}");
            }
        }
    }
}
