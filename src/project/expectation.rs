//! What a team has written down about a policy.

use std::path::{Path, PathBuf};

use super::settings_file;
use crate::api::kube::glob;
use crate::api::kube::selector::{Selector, is_blank, parse_string};
use crate::api::ocm::policy::Policy;
use crate::diagnostic::{Code, Report, Result, Span, Spanned};
use crate::files;
use crate::yaml::{Node, Text};

#[derive(Clone)]
pub struct Expectation {
    /// Its name or `namespace/name`, either of which may be a pattern.
    pub policy: Text,
    pub build: Option<PathBuf>,
    pub claim: Claim,
    pub clusters: Clusters,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Claim {
    Reaches,
    NeverReaches,
    EnforcedOnlyOn,
    NeverEnforcedOn,
    CompliesOn,
    ViolatedOn,
    GoldenOn,
}

impl Claim {
    fn field(self) -> &'static str {
        match self {
            Self::Reaches => "reaches",
            Self::NeverReaches => "neverReaches",
            Self::EnforcedOnlyOn => "enforcedOnlyOn",
            Self::NeverEnforcedOn => "neverEnforcedOn",
            Self::CompliesOn => "compliesOn",
            Self::ViolatedOn => "violatedOn",
            Self::GoldenOn => "goldenOn",
        }
    }

    pub fn needs_verdicts(self) -> bool {
        matches!(self, Self::CompliesOn | Self::ViolatedOn)
    }
}

#[derive(Clone)]
pub enum Clusters {
    Named(Vec<Text>),
    Selected(Selector),
}

impl Expectation {
    /// One for each claim of an item of `expect`.
    pub(super) fn read(
        written: Spanned<settings_file::Expectation>,
        root: &Path,
        report: &mut Report,
    ) -> Vec<Self> {
        let (span, written) = (written.span, written.value);
        let claims = [
            (Claim::Reaches, written.reaches),
            (Claim::NeverReaches, written.never_reaches),
            (Claim::EnforcedOnlyOn, written.enforced_only_on),
            (Claim::NeverEnforcedOn, written.never_enforced_on),
            (Claim::CompliesOn, written.complies_on),
            (Claim::ViolatedOn, written.violated_on),
            (Claim::GoldenOn, written.golden_on),
        ];
        let policy = written.policy.filter(|policy| !policy.is_empty());
        let Some(policy) = policy.filter(|_| claims.iter().any(|(_, it)| it.is_some())) else {
            if !report.has_errors() {
                let error = Code::MissingField.at(span, "this expects nothing of any policy");
                report.push(error.help(
                    "give it `policy`, and a claim such as `reaches`; `explain expect` lists them",
                ));
            }
            return Vec::new();
        };
        let build = written
            .build
            .map(|it| files::normalize(&root.join(&*it.value)));
        let mut expectations = Vec::new();
        for (claim, node) in claims {
            if let Some(node) = node
                && let Some(clusters) = report.accept(Clusters::read(&node, claim))
            {
                expectations.push(Self {
                    policy: policy.value.clone(),
                    build: build.clone(),
                    claim,
                    clusters,
                    span: node.span,
                });
            }
        }
        expectations
    }

    /// Whether it holds for the policies of the build at a resolved path.
    pub fn is_about(&self, build: &Path) -> bool {
        self.build.as_ref().is_none_or(|own| build.starts_with(own))
    }

    pub fn is_pattern(&self) -> bool {
        self.policy.contains(['*', '?', '['])
    }

    /// Whether it is only about those of its policies that a cluster gets.
    pub fn skips_absent(&self) -> bool {
        self.is_pattern() && (self.claim.needs_verdicts() || self.claim == Claim::GoldenOn)
    }

    pub fn names(&self, policy: Policy) -> bool {
        let (namespace, name) = self.policy.split_once('/').unwrap_or(("*", &self.policy));
        glob::matches(namespace, policy.namespace()) == Ok(true)
            && glob::matches(name, policy.name()) == Ok(true)
    }

    /// The expectation as a sentence.
    pub fn title(&self) -> String {
        let verb = match self.claim {
            Claim::Reaches => "reaches",
            Claim::NeverReaches => "never reaches",
            Claim::EnforcedOnlyOn => "is enforced only on",
            Claim::NeverEnforcedOn => "is never enforced on",
            Claim::CompliesOn => "complies on",
            Claim::ViolatedOn => "is violated on",
            Claim::GoldenOn => "has a golden file for",
        };
        match &self.clusters {
            Clusters::Named(names) if names.is_empty() => format!("{} only informs", self.policy),
            Clusters::Named(names) => format!("{} {verb} {}", self.policy, names.join(", ")),
            Clusters::Selected(selector) => format!("{} {verb} `{selector}`", self.policy),
        }
    }
}

impl Clusters {
    fn read(node: &Node, claim: Claim) -> Result<Self> {
        let help = match claim {
            Claim::EnforcedOnlyOn => {
                "write a list of names, a label selector such as `env=prod`, or `[]` if the policy \
                 must only inform"
            }
            _ => {
                "write a list of names or a label selector such as `env=prod`, or remove the claim"
            }
        };
        // A blank selector would match every cluster, so `enforcedOnlyOn` could never fail.
        if is_blank(node) {
            let message = format!("`{}` has no value", claim.field());
            return Err(Code::InvalidValue.at(node.span, message).help(help));
        }
        if !node.text().is_empty() {
            return parse_string(node.text(), node.span).map(Self::Selected);
        }
        let names = Vec::from_iter(node.items().iter().map(|item| Text::from(item.text())));
        let may_be_empty = node.is_list() && claim == Claim::EnforcedOnlyOn;
        if (names.is_empty() && !may_be_empty) || names.contains(&Text::default()) {
            let error = Code::InvalidValue.at(node.span, "this does not name clusters");
            return Err(error.help(help));
        }
        Ok(Self::Named(names))
    }
}
