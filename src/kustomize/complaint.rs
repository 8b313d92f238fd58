//! kustomize's error, without the secrets that it may quote.

use std::path::Path;
use std::sync::Arc;

use super::graph::{Graph, Listing};
use crate::api::secret;
use crate::diagnostic::Source;
use crate::files::{self};

/// With these, kustomize starts to print a whole object or patch, in which a value may be respelt
/// or encoded.
const DUMPS: [&str; 9] = [
    "[patch: ",
    "node contents",
    "map[",
    " data:",
    "Data:",
    "\"data\"",
    "stringData",
    "with config",
    "literal source",
];

/// kustomize's error for a directory, on one line and without its notices, cut where it starts to
/// quote input.
pub(super) fn complaint(stderr: &str, graph: &Graph, directory: &Path) -> String {
    let is_notice =
        |line: &&str| line.starts_with("Flag --reorder") || line.starts_with("# Warning");
    let lines: Vec<&str> = stderr.lines().filter(|line| !is_notice(line)).collect();
    let text = lines.join(" ");
    let listings = graph.with_all_parts(directory);
    if listings
        .iter()
        .any(|listing| may_give_secret(graph, listing))
    {
        cut(&text, &secret_values(graph, &listings))
    } else {
        text
    }
}

/// The texts of a kustomization and of the files that it names.
fn texts(graph: &Graph, listing: &Listing) -> Vec<Arc<Source>> {
    let files = graph.all_files(listing);
    let sources = files.iter().map(|file| graph.files.source(&file.path));
    sources.flatten().collect()
}

/// Whether a kustomization has a Secret, or takes objects from where they cannot be seen.
fn may_give_secret(graph: &Graph, listing: &Listing) -> bool {
    let has_unseen_objects = ["generators", "helmCharts", "helmChartInflationGenerator"]
        .iter()
        .any(|field| !listing.document[field].is_empty())
        || listing.has_remote_entry();
    let mentions_one = |source: &Arc<Source>| {
        let text = source.text.to_ascii_lowercase();
        text.contains("secret") || text.contains("stringdata")
    };
    has_unseen_objects || texts(graph, listing).iter().any(mentions_one)
}

fn cut(text: &str, secrets: &[String]) -> String {
    let dump = DUMPS.iter().filter_map(|start| text.find(start)).min();
    match dump.into_iter().chain(first_secret(text, secrets)).min() {
        Some(at) => format!(
            "{}... (run kustomize for the rest, which quotes the input)",
            &text[..at]
        ),
        None => text.into(),
    }
}

/// Where the text starts to repeat a secret. Go's YAML errors quote only the first few characters
/// of a value.
fn first_secret(text: &str, secrets: &[String]) -> Option<usize> {
    const SHORTEST: usize = 4;
    let pieces = secrets
        .iter()
        .flat_map(|value| value.split(|c: char| c.is_whitespace() || "=\"'".contains(c)))
        // YAML takes these for the start of an alias, an anchor or a tag, and names the rest.
        .map(|piece| piece.trim_start_matches(['*', '&', '!']));
    let starts = pieces
        .filter(|piece| piece.len() >= SHORTEST)
        .map(|piece| &piece[..piece.ceil_char_boundary(7)]);
    let whole_words = secrets
        .iter()
        .filter(|value| !value.is_empty())
        .filter_map(|value| {
            let is_word = |at: usize| {
                !text[..at].ends_with(char::is_alphanumeric)
                    && !text[at + value.len()..].starts_with(char::is_alphanumeric)
            };
            text.match_indices(value.as_str())
                .map(|(at, _)| at)
                .find(|&at| is_word(at))
        });
    starts
        .filter_map(|start| text.find(start))
        .chain(whole_words)
        .min()
}

/// The secrets in the files that building a directory reads.
fn secret_values(graph: &Graph, listings: &[Arc<Listing>]) -> Vec<String> {
    let mut values = Vec::new();
    for listing in listings {
        for source in texts(graph, listing) {
            values.extend(secret::secrets_in(&source).values);
        }
        // All of a file that a Secret is generated from is secret.
        listing.document["secretGenerator"].walk(&mut |node| {
            let path = listing
                .directory
                .join(node.text().rsplit('=').next().unwrap_or_default());
            if let Ok(file) = graph.files.tree.resolve(&path) {
                values.push(files::text_to_search(&file));
            }
        });
    }
    values
}

#[cfg(test)]
mod tests {
    use super::cut;

    #[test]
    fn quoted_input_is_cut_from_errors() {
        let secrets = ["hunter2hunter2".into(), "k=swordfish".into(), "42".into()];
        let cases = [
            (
                "bad metadata: x from [patch: \"a: b\"]",
                "bad metadata: x from ",
            ),
            (
                "cannot unmarshal !!str `hunter2...` into",
                "cannot unmarshal !!str `",
            ),
            (
                "out of bounds for value swordfish",
                "out of bounds for value ",
            ),
            ("line 420: bad value 42", "line 420: bad value "),
        ];
        for (error, kept) in cases {
            assert!(
                cut(error, &secrets).starts_with(&format!("{kept}... (")),
                "{error}"
            );
        }
        assert_eq!(cut("no such file", &secrets), "no such file");
    }
}
