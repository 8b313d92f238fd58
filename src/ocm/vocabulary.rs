//! Fields of OCM's objects that take one of a few words, or a duration.

use crate::diagnostic::{Code, Result, Spanned, did_you_mean};
use crate::yaml::Str;

/// The words that a field takes.
pub trait Vocabulary {
    const FIELD: &str;
    /// Every spelling that the CRD accepts. The first of those that differ only in case is the usual one.
    const WORDS: &[&str];

    /// A spelling that the hub takes: the written one if possible, else the one that differs only in letter case.
    fn correct(written: &Str) -> Result<Str> {
        // The add-on rewrites `informonly` in any letter case before the CRD sees it.
        let word = Self::WORDS
            .iter()
            .find(|word| word.eq_ignore_ascii_case(written));
        match word {
            Some(word) if *word == "informonly" || Self::WORDS.contains(&written.as_str()) => {
                Ok(written.clone())
            }
            Some(word) => Ok(Spanned::new(*word, written.span)),
            None => {
                let mut words = Self::WORDS.to_vec();
                words.dedup_by(|a, b| a.eq_ignore_ascii_case(b));
                let error = Code::InvalidValue.at(
                    written.span,
                    format!("`{written}` is not a valid `{}`", Self::FIELD),
                );
                Err(error.help(did_you_mean(written, &words)))
            }
        }
    }
}

macro_rules! vocabularies {
    ($($name:ident $field:literal $words:expr;)*) => {$(
        pub struct $name;

        impl Vocabulary for $name {
            const FIELD: &str = $field;
            const WORDS: &[&str] = &$words;
        }
    )*};
}

vocabularies! {
    RemediationAction "remediationAction" ["inform", "Inform", "enforce", "Enforce", "informonly", "informOnly", "InformOnly"];
    Severity "severity" ["low", "Low", "medium", "Medium", "high", "High", "critical", "Critical"];
    PruneObjectBehavior "pruneObjectBehavior" ["None", "DeleteIfCreated", "DeleteAll"];
    ComplianceType "complianceType" [
        "musthave", "Musthave", "MustHave", "mustonlyhave", "Mustonlyhave", "MustOnlyHave",
        "mustnothave", "Mustnothave", "MustNotHave",
    ];
    MetadataComplianceType "metadataComplianceType" [
        "musthave", "Musthave", "MustHave", "mustonlyhave", "Mustonlyhave", "MustOnlyHave",
    ];
    OperatorComplianceType "complianceType" ["musthave", "mustnothave"];
    UpgradeApproval "upgradeApproval" ["None", "Automatic"];
    RecordDiff "recordDiff" ["Log", "InStatus", "None"];
    RecreateOption "recreateOption" ["None", "IfRequired", "Always"];
    TerminatingInclusion "terminatingInclusion" ["IfMatch", "Never", "Default"];
    GatekeeperAction "gatekeeperEnforcementAction" ["deny", "warn", "dryrun", "scoped"];
    Compliance "compliance" ["Compliant", "NonCompliant", "Pending"];
    PlacementKindName "placementKind" ["Placement", "PlacementRule"];
    TolerationOperator "operator" ["Equal", "Exists"];
    TaintEffect "effect" ["NoSelect", "PreferNoSelect", "NoSelectIfNew"];
}

/// Checks one side of an `evaluationInterval`.
pub fn interval(written: &Str) -> Result<Str> {
    let word = written.to_ascii_lowercase();
    // `1M` could mean a month, so only the two words are corrected.
    if matches!(&*word, "" | "never" | "watch") {
        return Ok(Spanned::new(word, written.span));
    }
    if !is_duration(written) {
        let error = Code::InvalidValue.at(
            written.span,
            format!("`{written}` is not a valid `evaluationInterval`"),
        );
        return Err(
            error.help("write `watch`, `never` or a duration such as `30s`, `1h30m` or `1.5h`")
        );
    }
    Ok(written.clone())
}

/// Whether both the CRD's pattern and the controller's parser take this: numbers with at most one decimal, and units.
fn is_duration(mut text: &str) -> bool {
    while !text.is_empty() {
        let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
        let unit = rest
            .strip_prefix('.')
            .and_then(|rest| rest.strip_prefix(|c: char| c.is_ascii_digit()))
            .unwrap_or(rest);
        match ["ms", "us", "ns", "h", "m", "s"]
            .iter()
            .find_map(|known| unit.strip_prefix(known))
        {
            Some(after) if rest.len() < text.len() => text = after,
            _ => return false,
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::is_duration;

    #[test]
    fn durations_satisfy_the_crd_and_the_controller() {
        assert!(
            ["30s", "1h30m", "1.5h", "0s", "10ms"]
                .into_iter()
                .all(is_duration)
        );
        assert!(
            ![
                "1.25h",
                ".5h",
                "0",
                "-1s",
                "10µs",
                "1x5h",
                "neverwatch",
                "1d",
                "1M"
            ]
            .into_iter()
            .any(is_duration)
        );
    }
}
