//! Kubernetes' rules for names, label keys and label values.

/// The longest label value, and so the longest name of anything that the hub puts in one.
pub const LABEL_LENGTH: usize = 63;

pub const SUBDOMAIN_RULE: &str = "use at most 253 lower-case letters, digits, `-` and `.`, \
                                  starting and ending with a letter or digit";
pub const LABEL_RULE: &str =
    "use at most 63 letters, digits, `-`, `_` and `.`, starting and ending with a letter or digit";

fn is_word(text: &str, is_edge: impl Fn(u8) -> bool, inner: &[u8]) -> bool {
    let bytes = text.as_bytes();
    let (Some(&first), Some(&last)) = (bytes.first(), bytes.last()) else {
        return false;
    };
    let is_allowed = |byte: &u8| is_edge(*byte) || inner.contains(byte);
    is_edge(first) && is_edge(last) && bytes.iter().all(is_allowed)
}

fn is_dns_part(text: &str) -> bool {
    is_word(
        text,
        |byte| byte.is_ascii_lowercase() || byte.is_ascii_digit(),
        b"-",
    )
}

/// Whether this can name a namespace.
pub fn is_dns_label(text: &str) -> bool {
    text.len() <= LABEL_LENGTH && is_dns_part(text)
}

/// Whether this can name an object.
pub fn is_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_dns_part)
}

pub fn is_label_value(text: &str) -> bool {
    text.is_empty()
        || (text.len() <= LABEL_LENGTH
            && is_word(text, |byte| byte.is_ascii_alphanumeric(), b"-_."))
}

pub fn is_label_key(text: &str) -> bool {
    let name = match text.split_once('/') {
        Some((prefix, _)) if !is_subdomain(prefix) => return false,
        Some((_, name)) => name,
        None => text,
    };
    !name.is_empty() && is_label_value(name)
}

/// Whether the hub or the cluster fills in part of this text, so that its final value cannot be
/// checked.
pub fn is_templated(text: &str) -> bool {
    text.contains("{{")
}

/// The words of a text that cannot be parsed, any of which may be an object's name.
pub fn possible_names(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"-.".contains(c));
    words.filter(|word| !word.is_empty())
}

/// The words that follow `kind` in some YAML with templates, each once.
pub fn kinds_in(text: &str) -> Vec<&str> {
    let words = Vec::from_iter(possible_names(text));
    let mut kinds = Vec::from_iter(
        words
            .windows(2)
            .filter(|pair| pair[0] == "kind")
            .map(|pair| pair[1]),
    );
    kinds.sort_unstable();
    kinds.dedup();
    kinds
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels() {
        for key in ["a", "A_b.c-9", "example.com/Name"] {
            assert!(is_label_key(key), "{key}");
        }
        let long = "a".repeat(64);
        for key in ["", "/a", "a/", "Example.com/a", "a/b/c", "a b", "-a", &long] {
            assert!(!is_label_key(key), "{key}");
        }
        for value in ["", "4.10", "007"] {
            assert!(is_label_value(value), "{value}");
        }
        for value in ["red hat", "-5", "a,b", "a/b", "é"] {
            assert!(!is_label_value(value), "{value}");
        }
    }

    #[test]
    fn names() {
        assert!(is_subdomain("a.b-1") && !is_dns_label("a.b"));
        for name in ["", "A", "a_b", "a..b", "a-"] {
            assert!(!is_subdomain(name), "{name}");
        }
    }
}
