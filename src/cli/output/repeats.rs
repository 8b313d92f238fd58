//! Warnings that say the same in many places, as one.

use rustc_hash::FxHashMap;

use crate::diagnostic::{Code, Finding, RelatedPlace};

/// Fewer than this are easier to read apart.
const LEAST_REPEATS: usize = 3;
const MOST_PLACES: usize = 4;

pub(super) fn without_repeats(findings: &[Finding]) -> Vec<Finding> {
    fn gist(finding: &Finding) -> impl std::hash::Hash + Eq {
        // Its message differs only in which of the legacy fields it names.
        let message = (finding.code != Code::LegacyPlacement).then_some(&finding.message);
        (finding.code, message, &finding.help, &finding.clusters)
    }
    let mut alike: FxHashMap<_, Vec<&Finding>> = FxHashMap::default();
    for finding in findings.iter().filter(|it| !it.is_error()) {
        alike.entry(gist(finding)).or_default().push(finding);
    }
    let mut kept = Vec::new();
    for finding in findings {
        match alike.get(&gist(finding)) {
            Some(group) if group.len() >= LEAST_REPEATS => {
                if std::ptr::eq(group[0], finding) {
                    kept.push(counted(group));
                }
            }
            _ => kept.push(finding.clone()),
        }
    }
    kept
}

fn counted(group: &[&Finding]) -> Finding {
    let mut first = group[0].clone();
    first.message += &format!(" ({} times)", group.len());
    let places = group[1..].iter().filter_map(|it| it.location.clone());
    first
        .related
        .extend(places.take(MOST_PLACES).map(|location| RelatedPlace {
            location,
            message: "here too".into(),
        }));
    if group.len() > MOST_PLACES + 1 {
        *first.help.get_or_insert_default() += "; `check --format json` lists every place";
    }
    first
}
