//! A Gatekeeper constraint of a kind or a version that its ConstraintTemplate does not give.

use super::against_schema::is_filled_later;
use crate::api::kube::object::split_api_version;
use crate::api::ocm::api::CONSTRAINT_GROUP;
use crate::api::schema::is_slip;
use crate::diagnostic::{Code, Report};
use crate::yaml::Node;

/// Those that `CreateCRD` of open-policy-agent/frameworks (9a75fe2c) serves.
const VERSIONS: [&str; 2] = ["v1beta1", "v1alpha1"];

pub(super) fn kind_defined_by(object: &Node) -> Option<&str> {
    let is_template = object.is_a("templates.gatekeeper.sh", "ConstraintTemplate");
    is_template.then(|| object["spec"]["crd"]["spec"]["names"]["kind"].text())
}

/// `defined` has the kinds that the build defines. A cluster may have others.
pub(super) fn check(object: &Node, defined: &[&str], report: &mut Report) {
    let (kind, (group, version)) = (
        object.object_kind(),
        split_api_version(object.api_version()),
    );
    if group != CONSTRAINT_GROUP {
        return;
    }
    if !VERSIONS.contains(&version) && !is_filled_later(version) {
        let message =
            format!("Gatekeeper serves no constraint as `{version}`, so this never complies");
        let warning = Code::RefusedObject.at(object["apiVersion"].span, message);
        report.push(warning.help(format!("write `{CONSTRAINT_GROUP}/{}`", VERSIONS[0])));
    }
    let has_digits = kind.ends_with(|c: char| c.is_ascii_digit());
    if let Some(meant) = defined
        .iter()
        .find(|it| is_slip(kind, it))
        .filter(|_| !defined.contains(&kind) && !has_digits)
    {
        let message = format!("no ConstraintTemplate of this build defines the kind `{kind}`");
        let warning = Code::RefusedObject.at(object["kind"].span, message);
        report.push(warning.help(format!("did you mean `{meant}`?")));
    }
}
