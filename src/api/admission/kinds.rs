//! Misspelt kinds in OCM's policy group.

use crate::api::ocm::api::POLICY_GROUP;
use crate::diagnostic::{Code, Report, closest};
use crate::yaml::Node;

const POLICY_KINDS: [&str; 9] = [
    "Policy",
    "PolicySet",
    "PlacementBinding",
    "PolicyAutomation",
    "ConfigurationPolicy",
    "OperatorPolicy",
    "CertificatePolicy",
    "IamPolicy",
    "PolicyGenerator",
];

/// Other controllers may add kinds to the group, so only one that is nearly OCM's own is reported.
pub fn check(object: &Node, report: &mut Report) {
    let kind = object.object_kind();
    if object.group() != POLICY_GROUP || POLICY_KINDS.contains(&kind) {
        return;
    }
    let stem = kind.trim_end_matches('s').to_lowercase();
    let is_slip =
        |meant: &&str| strsim::osa_distance(&kind.to_lowercase(), &meant.to_lowercase()) <= 2;
    let is_shortened = |meant: &&str| meant.to_lowercase().strip_suffix("policy") == Some(&stem);
    let misspelt = closest(kind, POLICY_KINDS).filter(is_slip);
    if let Some(meant) = misspelt.or_else(|| POLICY_KINDS.into_iter().find(is_shortened)) {
        let error = Code::InvalidValue.at(object["kind"].span, format!("OCM has no kind `{kind}`"));
        report.push(error.help(format!("did you mean `{meant}`?")));
    }
}
