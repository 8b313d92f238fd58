//! From a document to a [`Generator`]. A mistake is recorded and skipped, so that later ones are
//! found too.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::model::{
    Dependency, Destination, Generator, Level, Manifest, Policy, PolicyOptions, TemplateOptions,
};
use super::options::flag;
use super::raw::{self, given};
use super::{misplaced, validate};
use crate::diagnostic::{Code, Report, Severity, Span, Spanned, closest};
use crate::kube::names;
use crate::ocm::api::{POLICY_V1, PlacementKind};
use crate::yaml::{self, Node, Str};

/// The annotation that lists, separated by commas, the warnings that a generator does not want.
pub const ALLOW_ANNOTATION: &str = "generator.policy.open-cluster-management.io/allow";

pub(super) struct Resolver<'a> {
    pub report: &'a mut Report,
    pub flawed: FxHashSet<Span>,
    pub namespace: Str,
    /// Whether `placementKind: Placement` is set.
    pub asks_for_placements: bool,
}

/// What `policyDefaults` hands down.
struct Defaults {
    policy: Arc<PolicyOptions>,
    template: Arc<TemplateOptions>,
    destination: Destination,
}

/// Resolves a document. The result is `None` only if it is no generator; `report` says whether it
/// is a valid one.
pub fn resolve(document: &Node, report: &mut Report) -> Option<Generator> {
    if !document.is_generator() {
        let message = match document.object_kind() {
            "" => "this document has no `kind`".into(),
            kind => format!("this is a `{kind}`, not a PolicyGenerator"),
        };
        let help = format!(
            "a generator starts with `apiVersion: {POLICY_V1}` and `kind: PolicyGenerator`"
        );
        report.push(
            Code::NotAGenerator
                .at(document["kind"].span.or(document.span), message)
                .help(help),
        );
        return None;
    }
    let decoded = yaml::decode::<raw::PolicyGenerator>(document, misplaced::advise_move, report);
    let mut resolver = Resolver {
        report,
        flawed: decoded.flawed,
        namespace: Str::default(),
        asks_for_placements: false,
    };
    let generator = resolver.generator(decoded.value, document.span);
    validate::validate(&generator, report);
    Some(generator)
}

/// The warnings that a generator silences.
pub fn allowed_warnings(document: &Node, report: &mut Report) -> Vec<Code> {
    let list = &document.annotations()[ALLOW_ANNOTATION];
    let warnings = || {
        Code::ALL
            .iter()
            .copied()
            .filter(|code| code.severity() == Severity::Warning)
    };
    let texts = [list].into_iter().chain(list.items()).map(Node::text);
    let names = texts
        .flat_map(|text| text.split([',', ' ', '\n']))
        .filter(|name| !name.is_empty());
    let find = |name: &str| {
        warnings()
            .find(|code| code.name().eq_ignore_ascii_case(name))
            .ok_or_else(|| {
                let error = Code::InvalidValue
                    .at(list.span, format!("`{name}` is not the code of a warning"));
                error.help(match closest(name, warnings().map(Code::name)) {
                    Some(code) => format!("did you mean `{code}`?"),
                    None => "write the code from between a warning's brackets; errors cannot be \
                             silenced"
                        .into(),
                })
            })
    };
    names.filter_map(|name| report.accept(find(name))).collect()
}

impl Resolver<'_> {
    fn missing(&mut self, owner: Span, field: &str) {
        if !self.flawed.contains(&owner) {
            self.report.push(
                Code::MissingField
                    .at(owner, format!("`{field}` is missing or empty"))
                    .help(format!("set `{field}`")),
            );
        }
    }

    /// A text field that the mapping at `owner` must have.
    pub(super) fn required(&mut self, field: &Option<Str>, owner: Span, name: &str) -> Option<Str> {
        if given(field).is_none() {
            self.missing(owner, name);
        }
        given(field).cloned()
    }

    pub(super) fn check_name(&mut self, name: &Str, of: &str) {
        if !names::is_subdomain(name) {
            self.report.push(
                Code::InvalidName
                    .at(name.span, format!("`{name}` is not a valid {of} name"))
                    .help(names::SUBDOMAIN_RULE),
            );
        }
    }

    fn generator(&mut self, raw: raw::PolicyGenerator, span: Span) -> Generator {
        if let Some(version) = self
            .required(&raw.api_version, span, "apiVersion")
            .filter(|version| !version.eq_ignore_ascii_case(POLICY_V1))
        {
            let error = Code::NotAGenerator.at(
                version.span,
                format!("`{version}` is not the apiVersion of a PolicyGenerator"),
            );
            self.report.push(error.help(format!("write `{POLICY_V1}`")));
        }
        let kind = self
            .word(&raw.placement_kind)
            .and_then(|word| Some(Spanned::new(PlacementKind::named(&word)?, word.span)));
        self.asks_for_placements = kind.as_deref() == Some(&PlacementKind::Placement);
        let raw_defaults = raw.policy_defaults.unwrap_or(Spanned {
            value: Default::default(),
            span,
        });
        self.namespace = self
            .required(
                &raw_defaults.namespace,
                raw_defaults.span,
                "policyDefaults.namespace",
            )
            .unwrap_or_default();
        let defaults = Defaults {
            policy: self.policy_options(&raw_defaults.policy, &Arc::new(PolicyOptions::built_in())),
            template: self.template_options(
                &raw_defaults.template,
                &Arc::new(TemplateOptions::built_in()),
                Level::Defaults,
            ),
            destination: self
                .destination(&raw_defaults.placements, &Destination::default(), true)
                .for_children(&Destination::default()),
        };
        let (raw_policies, raw_sets) = (
            raw.policies.unwrap_or_default(),
            raw.policy_sets.unwrap_or_default(),
        );
        if raw_policies.is_empty() {
            self.missing(span, "policies");
        }
        let listed: FxHashSet<&str> = raw_sets
            .iter()
            .flat_map(|set| set.policies.iter().flatten())
            .map(|name| name.as_str())
            .collect();
        let mut policies: Vec<Policy> = raw_policies
            .into_iter()
            .filter_map(|raw| self.policy(raw, &defaults, &listed))
            .collect();
        if flag(&raw_defaults.order_policies) == Some(true) {
            self.order(&mut policies);
        }
        let sets = self.sets(
            &raw_sets,
            &raw.policy_set_defaults.unwrap_or_default(),
            &defaults.destination,
            &policies,
        );
        let bindings = raw.placement_binding_defaults.unwrap_or_default();
        let [binding_name, enforcement_binding_name] = [&bindings.name, &bindings.enforcement_name]
            .map(|name| {
                given(name)
                    .inspect(|name| self.check_name(name, "binding"))
                    .cloned()
            });
        let destinations = policies
            .iter()
            .map(|policy| &policy.destination)
            .chain(sets.iter().map(|set| &set.destination));
        let placement_kind = validate::placement_kind(kind, destinations, self.report);
        Generator {
            namespace: self.namespace.clone(),
            placement_kind,
            binding_name,
            enforcement_binding_name,
            policies,
            sets,
        }
    }

    /// `listed` are the policies that some set lists.
    fn policy(
        &mut self,
        raw: Spanned<raw::Policy>,
        defaults: &Defaults,
        listed: &FxHashSet<&str>,
    ) -> Option<Policy> {
        let Spanned { value: raw, span } = raw;
        let name = self
            .required(&raw.name, span, "name")
            .inspect(|name| self.check_name(name, "policy"));
        let options = self.policy_options(&raw.policy, &defaults.policy);
        let template = self.template_options(&raw.template, &defaults.template, Level::Policy);
        let is_in_set = !options.sets.is_empty()
            || name
                .as_ref()
                .is_some_and(|name| listed.contains(name.as_str()));
        let is_placed = if is_in_set {
            options.is_placed_in_set
        } else {
            options.is_placed_alone
        };
        let destination = self.destination(&raw.placements, &defaults.destination, is_placed);
        if let Some(unused) = raw
            .placements
            .placement
            .filter(|own| !is_placed && !own.is_unset())
        {
            let (why, switch) = match is_in_set {
                true => ("its policy sets place it", "generatePlacementWhenInSet"),
                false => ("its placement is switched off", "generatePolicyPlacement"),
            };
            let warning = Code::NoEffect.at(
                unused.span,
                format!("this policy's `placement` is not used, because {why}"),
            );
            self.report
                .push(warning.help(format!("remove it, or set `{switch}: true`")));
        }
        let raw_manifests = raw.manifests.unwrap_or_default();
        if raw_manifests.is_empty() {
            self.missing(span, "manifests");
        }
        let manifests = raw_manifests
            .into_iter()
            .filter_map(|raw| self.manifest(raw, &template))
            .collect();
        Some(Policy {
            name: name?,
            dependencies: options.dependencies.clone(),
            options,
            template,
            manifests,
            destination,
        })
    }

    fn manifest(
        &mut self,
        raw: Spanned<raw::Manifest>,
        parent: &Arc<TemplateOptions>,
    ) -> Option<Manifest> {
        let Spanned { value: raw, span } = raw;
        let template = self.template_options(&raw.template, parent, Level::Manifest);
        let name = given(&raw.name)
            .inspect(|name| self.check_name(name, "ConfigurationPolicy"))
            .cloned();
        let schema_path = raw
            .openapi
            .and_then(|openapi| given(&openapi.path).cloned());
        Some(Manifest {
            path: self.required(&raw.path, span, "path")?,
            name,
            patches: raw.patches.unwrap_or_default(),
            schema_path,
            template,
        })
    }

    fn order(&mut self, policies: &mut [Policy]) {
        let mut previous: Option<Str> = None;
        for policy in policies {
            if let Some(written) = policy.dependencies.first() {
                let error = Code::ConflictingFields.at(
                    written.name.span,
                    "`dependencies` cannot be combined with `orderPolicies`",
                );
                self.report.push(error.help("keep one of the two"));
            }
            let before = previous.replace(policy.name.clone());
            let on = |before: Str| {
                Dependency::on_policy(
                    &Spanned::new(before.value, policy.name.span),
                    &self.namespace,
                )
            };
            policy.dependencies = before.map(on).into_iter().collect();
        }
    }
}
