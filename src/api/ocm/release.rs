//! The releases of ACM, and what each has added for policies.

use std::fmt;

use super::api::POLICY_GROUP;
use crate::yaml::{Entry, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release(u16, u16);

/// The template functions of 2.12, apart from Go's own.
const FIRST_FUNCTIONS: &str = "add append atoi autoindent b64dec b64enc base64dec base64enc cat concat contains \
    copyConfigMapData copySecretData date default dict dig div empty fromClusterClaim \
    fromConfigMap fromJson fromSecret get getNodesWithExactRoles has hasKey \
    hasNodesWithExactRoles hasPrefix hasSuffix htpasswd indent join list lookup lower merge mul \
    mustAppend mustFromJson mustHas mustMerge mustPrepend mustRegexFind mustRegexFindAll \
    mustRegexMatch mustSlice mustToDate mustToRawJson now prepend protect quote regexFind \
    regexFindAll regexMatch regexQuoteMeta replace round semver semverCompare set slice split \
    splitn sub substr ternary toBool toDate toInt toLiteral toRawJson trim trimAll trunc unset \
    until untilStep upper";

/// A cluster has these from 2.13, and a hub from 2.14.
const NEXT_FUNCTIONS: &str = "fail fromJSON fromYAML fromYaml keys mustFromJSON mustToJSON mustToJson mustToRawJSON \
    skipObject sortAlpha splitList toJSON toJson toRawJSON toYAML toYaml values";

const GO_FUNCTIONS: &str =
    "and call eq ge gt html index js le len lt ne not or print printf println urlquery";

impl Release {
    /// What it has is taken to be in every release.
    pub const FIRST: Self = Self(2, 12);
    /// It has every template function.
    pub const ALL_FUNCTIONS: Self = Self(2, 16);

    /// From `2.14`, `v2.14` or `2.14.1`.
    pub fn read(text: &str) -> Option<Self> {
        let mut numbers = text.trim_start_matches(['v', 'V']).split('.');
        let release = Self(numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?);
        (release.0 >= 2).then_some(release.max(Self::FIRST))
    }

    /// The first that has one of the template functions.
    pub fn of_function(name: &str, is_on_hub: bool) -> Self {
        let is_in = |names: &str| names.split(' ').any(|it| it == name);
        if is_in(GO_FUNCTIONS) || is_in(FIRST_FUNCTIONS) {
            Self::FIRST
        } else if is_in(NEXT_FUNCTIONS) {
            Self(2, if is_on_hub { 14 } else { 13 })
        } else if name == "lookupClusterClaim" && !is_on_hub {
            Self(2, 15)
        } else {
            Self::ALL_FUNCTIONS
        }
    }

    /// The first that has a field of the context of a cluster's templates.
    pub fn of_context_field(name: &str) -> Self {
        match name {
            "ObjectName" | "ObjectNamespace" => Self(2, 13),
            "Object" => Self(2, 14),
            _ => Self::FIRST,
        }
    }

    /// The fields of a policy's template that the first release lacks, each with the one that added it.
    pub fn later_fields(template: &Node) -> Vec<(&Entry, Self)> {
        let (spec, mut found) = (&template["spec"], Vec::new());
        let mut places = Vec::new();
        if template.is_a(POLICY_GROUP, "ConfigurationPolicy") {
            let entries = spec["object-templates"].items().iter();
            places.extend(entries.map(|it| (it, "objectSelector", 13)));
            places.push((&spec["namespaceSelector"], "terminatingInclusion", 16));
        } else if template.is_a(POLICY_GROUP, "OperatorPolicy") {
            places.push((&spec["complianceConfig"], "deprecationsPresent", 13));
            places.push((
                &spec["complianceConfig"],
                "minorChannelUpgradeAvailable",
                17,
            ));
        }
        for (mapping, key, minor) in places {
            found.extend(mapping.entry(key).map(|it| (it, Self(2, minor))));
        }
        found
    }

    /// The message and the help for something that came with this release, on a hub of an earlier one.
    pub fn lacking(self, what: &str, hub: Self) -> (String, &'static str) {
        let help = "do without it, or upgrade first; the release comes from `acmVersion` in the settings or in the hub's export";
        (
            format!("{what} needs ACM {self}, but the hub has {hub}"),
            help,
        )
    }
}

impl fmt::Display for Release {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.0, self.1)
    }
}
