//! Telling the findings that a change brings from those that its base had.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostic::{Code, Finding, Sources};

/// What a finding keeps when its line moves: its code, the text of that line, and its message.
#[derive(PartialEq, Eq, Hash)]
struct Fingerprint(Code, String, String);

impl Fingerprint {
    fn of(finding: &Finding, sources: &Sources) -> Self {
        let source = sources.get(finding.span).filter(|it| it.has_lines);
        let line = source.map(|it| it.text[it.line_of(finding.span).1].trim().to_string());
        Self(
            finding.code,
            line.unwrap_or_default(),
            steady_words(&finding.message),
        )
    }
}

/// A message without its directories, which differ in a revision's copy, and without the counts and
/// line numbers outside its quotations.
pub fn steady_words(message: &str) -> String {
    let mut words = Vec::new();
    for (position, part) in message.split('`').enumerate() {
        for word in part
            .split_whitespace()
            .filter_map(|it| it.rsplit('/').next())
        {
            let is_number = |it: &&str| {
                position % 2 == 0 && it.trim_matches(['(', ')', ',']).parse::<u64>().is_ok()
            };
            words.extend(word.split(':').filter(|it| !is_number(it)));
        }
    }
    words.join(" ")
}

/// The findings of one version, each with its file from the top of the repository.
pub type Located = Vec<(Finding, PathBuf)>;

/// Splits today's findings into the new ones and the old ones. Each earlier finding excuses one: in its
/// own file, or in a file that is new if its own is gone, as after a rename.
pub fn split(
    now: Located,
    earlier: &Located,
    is_in_both: impl Fn(&Path) -> bool,
    sources: &Sources,
) -> [Vec<Finding>; 2] {
    let key = |finding: &Finding, file: &Path| {
        (
            Fingerprint::of(finding, sources),
            is_in_both(file).then(|| file.to_path_buf()),
        )
    };
    let mut unused: FxHashMap<_, Vec<&Finding>> = FxHashMap::default();
    for (finding, file) in earlier.iter().rev() {
        unused.entry(key(finding, file)).or_default().push(finding);
    }
    let (mut new, mut old) = (Vec::new(), Vec::new());
    for (finding, file) in now {
        let alike = unused.entry(key(&finding, &file)).or_default();
        // One that now holds on further clusters is new.
        let covers = |earlier: &&Finding| {
            earlier.clusters.is_empty() || {
                let known = FxHashSet::from_iter(&earlier.clusters);
                !finding.clusters.is_empty() && finding.clusters.iter().all(|it| known.contains(it))
            }
        };
        match alike.iter().rposition(covers) {
            Some(position) => {
                alike.remove(position);
                old.push(finding);
            }
            None => new.push(finding),
        }
    }
    [new, old]
}
