//! Which source lines must not be quoted, because they could hold a Secret's value.
//!
//! This works on text, since a file with a syntax error has no tree, and errs towards hiding.

/// Keys under which a patch, which need not say what kind it is for, can carry a secret.
const VALUE_KEYS: [&str; 3] = ["data", "stringdata", "value"];

/// For each line of `text`, whether to withhold it.
pub(super) fn secret_lines(text: &str) -> Vec<bool> {
    let text = text.to_ascii_lowercase();
    let lines: Vec<&str> = text.split('\n').collect();
    lines.chunk_by(|_, next| !next.starts_with("---")).flat_map(document_lines).collect()
}

fn document_lines(lines: &[&str]) -> Vec<bool> {
    let has_kind = |kind: &str| lines.iter().any(|line| values_of(line, "kind").any(|value| value == kind));
    if has_kind("secret") && !has_kind("policygenerator") {
        return vec![true; lines.len()];
    }
    let is_config_map = lines.iter().any(|line| line.trim_end() == "kind: configmap");
    let mut hidden_below: Option<usize> = None;
    let hide = |line: &&str| {
        let indent = line.len() - line.trim_start().len();
        if line.trim().is_empty() || line.trim_start().starts_with('#') {
            return hidden_below.is_some();
        }
        if hidden_below.is_none_or(|parent| indent <= parent) {
            let opens = VALUE_KEYS.iter().any(|key| values_of(line, key).next().is_some());
            hidden_below = (opens && !is_config_map).then_some(indent);
        }
        hidden_below.is_some()
    };
    lines.iter().map(hide).collect()
}

/// The first word after each `key:` on a line, in YAML or JSON.
fn values_of<'a>(line: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    line.match_indices(key).filter_map(move |(offset, _)| {
        let starts_word = !line[..offset].ends_with(char::is_alphanumeric);
        let value = line[offset + key.len()..].trim_start_matches(['"', '\'', ' ']).strip_prefix(':')?;
        let word = value.trim_start_matches(['"', '\'', ' ', '\t']).split(|c: char| !c.is_alphanumeric()).next();
        word.filter(|_| starts_word)
    })
}

#[cfg(test)]
mod tests {
    use super::secret_lines;

    #[test]
    fn hides_a_secret_document_and_no_other() {
        let text = "kind: ConfigMap\ndata:\n  a: b\n---\npassword: x\nkind: \"Secret\"";
        assert_eq!(secret_lines(text), [false, false, false, true, true, true]);
    }

    #[test]
    fn hides_values_in_patches() {
        let text = "metadata: {}\npatches:\n- stringData:\n    a: b\n- {op: add, \"value\": x}\nname: a";
        assert_eq!(secret_lines(text), [false, false, true, true, true, false]);
    }
}
