//! Fields of OCM's objects that take one of a few words, or a duration.

use crate::diagnostic::{Code, Result, Spanned, did_you_mean};
use crate::yaml::Str;

/// The words that a field takes.
pub trait Vocabulary {
    const FIELD: &str;
    /// Every spelling that the CRD accepts. Of those that differ only in case, the usual one leads.
    const WORDS: &[&str];

    /// A spelling that the hub takes: the written one, or else one that differs only in case.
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
    RemediationAction "remediationAction" [
        "inform", "Inform", "enforce", "Enforce", "informonly", "informOnly", "InformOnly",
    ];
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

/// Whether both the CRD's pattern and the controller's parser take this.
pub fn is_duration(mut text: &str) -> bool {
    while !text.is_empty() {
        match after_number(text).and_then(after_unit) {
            Some(rest) => text = rest,
            None => return false,
        }
    }
    true
}

/// What follows a number that has at most one decimal.
fn after_number(text: &str) -> Option<&str> {
    let is_digit = |c: char| c.is_ascii_digit();
    let rest = text.strip_prefix(is_digit)?.trim_start_matches(is_digit);
    match rest.strip_prefix('.') {
        Some(decimals) => decimals.strip_prefix(is_digit),
        None => Some(rest),
    }
}

fn after_unit(text: &str) -> Option<&str> {
    let units = ["ms", "us", "ns", "h", "m", "s"];
    units.iter().find_map(|unit| text.strip_prefix(unit))
}

#[cfg(test)]
mod tests {
    use super::is_duration;

    #[test]
    fn durations_satisfy_the_crd_and_the_controller() {
        for text in ["30s", "1h30m", "1.5h", "0s", "10ms"] {
            assert!(is_duration(text), "{text}");
        }
        for text in [
            "1.25h",
            ".5h",
            "0",
            "-1s",
            "10µs",
            "1x5h",
            "neverwatch",
            "1d",
            "1M",
        ] {
            assert!(!is_duration(text), "{text}");
        }
    }
}
