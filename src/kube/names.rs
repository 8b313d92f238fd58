//! Kubernetes' rules for names, label keys and label values.

/// The longest label value, and so the longest name of anything that the hub puts in one.
pub const LABEL_LENGTH: usize = 63;

pub const SUBDOMAIN_RULE: &str = "use at most 253 lower-case letters, digits, `-` and `.`, starting and ending with a letter or digit";
pub const LABEL_RULE: &str =
    "use at most 63 letters, digits, `-`, `_` and `.`, starting and ending with a letter or digit";

fn is_word(text: &str, is_edge: impl Fn(u8) -> bool, inner: &[u8]) -> bool {
    let bytes = text.as_bytes();
    bytes
        .first()
        .zip(bytes.last())
        .is_some_and(|(&first, &last)| is_edge(first) && is_edge(last))
        && bytes
            .iter()
            .all(|byte| is_edge(*byte) || inner.contains(byte))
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
    let (prefix, name) = text
        .split_once('/')
        .map_or((None, text), |(prefix, name)| (Some(prefix), name));
    prefix.is_none_or(is_subdomain) && !name.is_empty() && is_label_value(name)
}

/// Whether the hub or the cluster fills in part of this text, so that its final value cannot be checked.
pub fn is_templated(text: &str) -> bool {
    text.contains("{{")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels() {
        assert!(
            ["a", "A_b.c-9", "example.com/Name"]
                .into_iter()
                .all(is_label_key)
        );
        assert!(
            ![
                "",
                "/a",
                "a/",
                "Example.com/a",
                "a/b/c",
                "a b",
                "-a",
                &"a".repeat(64)
            ]
            .into_iter()
            .any(is_label_key)
        );
        assert!(["", "4.10", "007"].into_iter().all(is_label_value));
        assert!(
            !["red hat", "-5", "a,b", "a/b", "é"]
                .into_iter()
                .any(is_label_value)
        );
    }

    #[test]
    fn names() {
        assert!(is_subdomain("a.b-1") && !is_dns_label("a.b"));
        assert!(!["", "A", "a_b", "a..b", "a-"].into_iter().any(is_subdomain));
    }
}
