//! Telling the findings that a change brings from those that its base had.

use std::hash::Hash;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostic::{Code, Finding, Sources};

/// How far above a finding the name of its object is looked for.
const MOST_LINES: usize = 200;

/// What a finding keeps when its line moves.
#[derive(PartialEq, Eq, Hash)]
struct Fingerprint {
    code: Code,
    message: String,
    /// Its line and the nearest `name` above it, without spaces.
    lines: String,
    /// `None` if only one version has the file, as after a rename.
    file: Option<PathBuf>,
}

/// A message without what differs in a revision's copy or after an edit elsewhere: the directories of
/// paths, and the counts and line numbers outside its quotations.
pub fn without_places(message: &str) -> String {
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

fn lines_of(finding: &Finding, sources: &Sources) -> String {
    let Some(source) = sources.get(finding.span).filter(|it| it.has_lines) else {
        return String::new();
    };
    let line = source.line_of(finding.span).1;
    let mut above = source.text[..line.start].lines().rev().take(MOST_LINES);
    let name = above.find(|it| it.trim_start_matches([' ', '-']).starts_with("name:"));
    let words = name
        .into_iter()
        .chain([&source.text[line]])
        .flat_map(str::split_whitespace);
    words.collect()
}

pub struct FindingInFile {
    pub finding: Finding,
    /// From the top of the repository.
    pub file: PathBuf,
}

#[derive(Default)]
pub struct ByAge {
    pub new: Vec<Finding>,
    pub old: Vec<Finding>,
}

/// Each earlier finding excuses one of today's, unless that is about further policies or clusters.
pub fn split(
    today: Vec<FindingInFile>,
    earlier: &[FindingInFile],
    is_in_both: impl Fn(&Path) -> bool,
    sources: &Sources,
) -> ByAge {
    let fingerprint = |FindingInFile { finding, file }: &FindingInFile| Fingerprint {
        code: finding.code,
        message: without_places(&finding.message),
        lines: lines_of(finding, sources),
        file: is_in_both(file).then(|| file.clone()),
    };
    let mut unused: FxHashMap<_, Vec<&Finding>> = FxHashMap::default();
    for each in earlier.iter().rev() {
        unused
            .entry(fingerprint(each))
            .or_default()
            .push(&each.finding);
    }
    let mut all = ByAge::default();
    for each in today {
        let (alike, finding) = (unused.entry(fingerprint(&each)).or_default(), each.finding);
        let covers = |it: &&Finding| {
            includes(&it.policies, &finding.policies) && includes(&it.clusters, &finding.clusters)
        };
        match alike.iter().rposition(covers) {
            Some(position) => {
                alike.remove(position);
                all.old.push(finding);
            }
            None => all.new.push(finding),
        }
    }
    all
}

fn includes<T: Eq + Hash>(earlier: &[T], today: &[T]) -> bool {
    let known = FxHashSet::from_iter(earlier);
    today.iter().all(|it| known.contains(it))
}
