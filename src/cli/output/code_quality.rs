//! Findings as GitLab's code quality report.

use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::findings::place_for_code_host;
use crate::diagnostic::Finding;
use crate::review::check::age::without_places;

/// The paths of the findings must start at the repository's root.
pub fn document(findings: &[Finding]) -> Value {
    let mut counts: FxHashMap<String, usize> = FxHashMap::default();
    let entries = findings.iter().map(|finding| {
        let (place, code) = (place_for_code_host(finding), finding.code.name());
        // GitLab tells new findings by this, so it must outlast a move of the line.
        let key = format!("{code} {} {}", place.file, without_places(&finding.message));
        let count = counts.entry(key.clone()).or_default();
        *count += 1;
        let digest = Sha256::digest(format!("{count} {key}"));
        json!({
            "description": finding.explanation(),
            "check_name": code,
            "fingerprint": String::from_iter(digest.iter().map(|it| format!("{it:02x}"))),
            "severity": if finding.is_error() { "major" } else { "minor" },
            "location": {"path": place.file, "lines": {"begin": place.line.unwrap_or(1)}},
        })
    });
    Value::from_iter(entries)
}
