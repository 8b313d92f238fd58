//! A built-in kind that is misspelt, or under a version that no release since Kubernetes 1.25 serves.

use super::against_schema::is_filled_later;
use super::written::Wrapped;
use crate::api::admission::writes::is_built_in;
use crate::api::kube::object::split_api_version;
use crate::api::schema::{is_slip, table};
use crate::diagnostic::{Code, Report};

/// The kinds that had a beta version in 1.25 or later.
const RECENT: [&str; 14] = [
    "CSIStorageCapacity",
    "DeviceClass",
    "FlowSchema",
    "HorizontalPodAutoscaler",
    "IPAddress",
    "PriorityLevelConfiguration",
    "ResourceClaim",
    "ResourceClaimTemplate",
    "ResourceSlice",
    "SelfSubjectReview",
    "ServiceCIDR",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
    "VolumeAttributesClass",
];

pub(super) fn check(wrapped: &Wrapped, report: &mut Report) {
    let object = wrapped.object();
    let (api_version, kind) = (object.api_version(), object.object_kind());
    let (group, version) = split_api_version(api_version);
    let is_open = |text: &str| text.is_empty() || is_filled_later(text);
    if !is_built_in(group)
        || is_open(api_version)
        || is_open(kind)
        || table::schema(api_version, kind).is_some()
    {
        return;
    }
    let group_of = |known: &(&str, &'static str)| split_api_version(known.1).0;
    let mut namesakes = Vec::from_iter(table::kinds().filter(|it| it.0 == kind));
    namesakes.sort_by_key(|it| (group_of(it) != group, !is_built_in(group_of(it))));
    let is_early = version.contains("alpha") || version.contains("beta");
    let (field, meant) = match namesakes.first() {
        Some(known) if group_of(known) == group && is_early && !RECENT.contains(&kind) => {
            ("apiVersion", known.1)
        }
        Some(known) if group_of(known) != group && !group.contains('.') => ("apiVersion", known.1),
        Some(_) => return,
        None => match table::kinds().find(|it| group_of(it) == group && is_slip(kind, it.0)) {
            Some(known) => ("kind", known.0),
            None => return,
        },
    };
    let message =
        format!("no cluster serves the kind `{kind}` as `{api_version}`, so this never complies");
    report.push(
        Code::RefusedObject
            .at(object[field].span, message)
            .help(format!("write `{meant}`")),
    );
}
