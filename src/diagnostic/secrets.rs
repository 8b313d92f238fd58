//! Which source lines must not be quoted, because they could hold a Secret's value.
//!
//! This works on text, since a file with a syntax error has no tree, and errs towards hiding.

/// Keys under which a patch, which need not say what kind it is for, can carry a secret.
const VALUE_KEYS: [&str; 4] = ["data", "stringdata", "value", "literals"];

/// For each line of `text`, whether to withhold it.
pub(super) fn secret_lines(text: &str) -> Vec<bool> {
    let text = text.to_ascii_lowercase().replace("\r\n", "\n");
    let lines: Vec<&str> = text.split(['\n', '\r']).collect();
    lines
        .chunk_by(|_, next| next.split([' ', '\t']).next() != Some("---"))
        .flat_map(document_lines)
        .collect()
}

fn document_lines(lines: &[&str]) -> Vec<bool> {
    let has_kind = |kind: &str| {
        lines
            .iter()
            .any(|line| values_of(line, "kind").any(|value| value == kind))
    };
    if has_kind("secret") && !has_kind("policygenerator") {
        return vec![true; lines.len()];
    }
    let is_config_map = lines
        .iter()
        .any(|line| line.trim_end() == "kind: configmap");
    let mut hidden_below: Option<usize> = None;
    let mut awaits_value = false;
    let hide = |line: &&str| {
        let indent = line.len() - line.trim_start().len();
        if line.trim().is_empty() || line.trim_start().starts_with('#') {
            return hidden_below.is_some();
        }
        // The line after such a key is hidden however it is indented, since wrong indentation is a likely mistake.
        let follows_key = std::mem::take(&mut awaits_value);
        if hidden_below.is_none_or(|parent| {
            indent < parent || (indent == parent && !line.trim_start().starts_with('-'))
        }) {
            let opens = !is_config_map
                && VALUE_KEYS
                    .iter()
                    .any(|key| values_of(line, key).next().is_some());
            let dashes = line.len() - line.trim_start_matches([' ', '-']).len();
            hidden_below = opens.then_some(dashes);
            awaits_value = opens && line.trim_end().ends_with(':');
        }
        hidden_below.is_some() || follows_key
    };
    lines.iter().map(hide).collect()
}

/// The first word after each `key:` on a line, in YAML or JSON.
fn values_of<'a>(line: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    line.match_indices(key).filter_map(move |(offset, _)| {
        let starts_word = !line[..offset].ends_with(char::is_alphanumeric);
        let value = line[offset + key.len()..]
            .trim_start_matches(['"', '\'', ' '])
            .strip_prefix(':')?;
        let word = value
            .trim_start_matches(['"', '\'', ' ', '\t'])
            .split(|c: char| !c.is_alphanumeric())
            .next();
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
    fn is_not_misled_by_dashes_or_wrong_indentation() {
        assert_eq!(
            secret_lines("kind: Secret\nkey: '\n-----END KEY-----'\npw: x"),
            [true; 4]
        );
        assert_eq!(
            secret_lines("- stringData:\npw: x\nname: a"),
            [true, true, false]
        );
        assert_eq!(
            secret_lines("  literals:\n  - a=b\n  - c=d\n  name: a"),
            [true, true, true, false]
        );
    }

    #[test]
    fn hides_values_in_patches() {
        let text =
            "metadata: {}\npatches:\n- stringData:\n    a: b\n- {op: add, \"value\": x}\nname: a";
        assert_eq!(secret_lines(text), [false, false, true, true, true, false]);
    }
}
