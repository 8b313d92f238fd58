//! Inheritance of policy and template options. Each written value is checked once, at the level
//! that writes it.

use std::sync::Arc;

use super::model::{
    ByCompliance, Dependency, Level, Origin, PolicyOptions, Setting, TemplateOptions,
};
use super::raw::{self, Flag, StringMap, given};
use super::resolve::Resolver;
use super::word::Word;
use crate::diagnostic::{Code, Span, Spanned};
use crate::kube::names;
use crate::kube::selector::{self, Dialect};
use crate::map;
use crate::ocm::api::{POLICY_V1, POLICY_V1BETA1};
use crate::ocm::vocabulary::{Vocabulary, interval};
use crate::yaml::{Entry, Node, Str, Text};

impl PolicyOptions {
    pub(super) fn built_in() -> Self {
        Self {
            categories: Text::const_new("CM Configuration Management"),
            controls: Text::const_new("CM-2 Baseline Configuration"),
            standards: Text::const_new("NIST SP 800-53"),
            description: None,
            annotations: Node::default(),
            labels: Node::default(),
            configuration_policy_annotations: Node::default(),
            disabled: false,
            copy_metadata: true,
            hub_service_account: None,
            dependencies: Arc::default(),
            order_manifests: Spanned::default(),
            consolidate_manifests: true,
            inform_gatekeeper: true,
            inform_kyverno: true,
            sets: Arc::default(),
            is_placed_alone: true,
            is_placed_in_set: false,
        }
    }
}

impl TemplateOptions {
    pub(super) fn built_in() -> Self {
        let [remediation_action, severity, compliance_type] =
            ["inform", "low", "musthave"].map(|word| Spanned::new(word, Span::NONE));
        Self {
            remediation_action,
            severity,
            compliance_type,
            ..Self::default()
        }
    }
}

/// Replaces an inherited value with the one written at this level, if any.
fn set<T>(inherited: &mut T, written: Option<impl Into<T>>) {
    if let Some(written) = written {
        *inherited = written.into();
    }
}

pub(super) fn flag(field: &Option<Flag>) -> Option<bool> {
    field.as_ref().map(|flag| flag.value)
}

impl Resolver<'_> {
    pub(super) fn word<V: Vocabulary>(&mut self, field: &Option<Word<V>>) -> Option<Str> {
        self.report.accept(field.as_ref()?.checked()?)
    }

    pub(super) fn policy_options(
        &mut self,
        raw: &raw::PolicyOptions,
        parent: &Arc<PolicyOptions>,
    ) -> Arc<PolicyOptions> {
        if raw.is_unset() {
            return parent.clone();
        }
        let joined = |list: &Option<Vec<Text>>| list.as_ref().map(|list| list.join(","));
        let mut options = PolicyOptions::clone(parent);
        set(&mut options.categories, joined(&raw.categories));
        set(&mut options.controls, joined(&raw.controls));
        set(&mut options.standards, joined(&raw.standards));
        set(&mut options.description, given(&raw.description).cloned());
        set(
            &mut options.annotations,
            self.metadata_map(&raw.policy_annotations, false),
        );
        set(
            &mut options.labels,
            self.metadata_map(&raw.policy_labels, true),
        );
        set(
            &mut options.configuration_policy_annotations,
            self.metadata_map(&raw.configuration_policy_annotations, false),
        );
        set(&mut options.disabled, flag(&raw.disabled));
        set(&mut options.copy_metadata, flag(&raw.copy_policy_metadata));
        let account = raw
            .hub_template_options
            .as_ref()
            .and_then(|hub| given(&hub.service_account_name));
        set(&mut options.hub_service_account, account.cloned());
        set(
            &mut options.dependencies,
            self.dependencies(&raw.dependencies),
        );
        set(&mut options.order_manifests, raw.order_manifests.clone());
        set(
            &mut options.consolidate_manifests,
            flag(&raw.consolidate_manifests).or(options.order_manifests.then_some(false)),
        );
        set(
            &mut options.inform_gatekeeper,
            flag(&raw.inform_gatekeeper_policies),
        );
        set(
            &mut options.inform_kyverno,
            flag(&raw.inform_kyverno_policies),
        );
        set(&mut options.sets, raw.policy_sets.clone());
        set(
            &mut options.is_placed_alone,
            flag(&raw.generate_policy_placement),
        );
        set(
            &mut options.is_placed_in_set,
            flag(&raw.generate_placement_when_in_set),
        );
        if let Some(written) = &raw.consolidate_manifests
            && written.value
            && options.order_manifests.value
        {
            let error = Code::ConflictingFields.at(
                written.span,
                "`orderManifests` needs a template for each object",
            );
            self.report.push(
                error.help("remove `consolidateManifests: true`, or set `orderManifests: false`"),
            );
        }
        Arc::new(options)
    }

    pub(super) fn template_options(
        &mut self,
        raw: &raw::TemplateOptions,
        parent: &Arc<TemplateOptions>,
        level: Level,
    ) -> Arc<TemplateOptions> {
        if raw.is_unset() {
            return parent.clone();
        }
        let action = self.word(&raw.remediation_action);
        let severity = self.word(&raw.severity);
        let prune = self.word(&raw.prune_object_behavior);
        let namespaces = raw
            .namespace_selector
            .as_ref()
            .and_then(|raw| self.namespace_selector(raw));
        let dependencies = self.dependencies(&raw.extra_dependencies);
        let compliance_type = self.word(&raw.compliance_type);
        let metadata_type = self.word(&raw.metadata_compliance_type);
        let record_diff = self.word(&raw.record_diff);
        let recreate = self.word(&raw.recreate_option);
        let objects = raw
            .object_selector
            .as_ref()
            .and_then(|node| self.template_selector(node));
        let gatekeeper_action = self.word(&raw.gatekeeper_enforcement_action);

        let mut options = TemplateOptions::clone(parent);
        let span_of = |word: &Option<Str>| word.as_ref().map(|word| word.span);
        let written = [
            (Setting::RemediationAction, span_of(&action)),
            (Setting::Severity, span_of(&severity)),
            (Setting::PruneObjectBehavior, span_of(&prune)),
            (
                Setting::NamespaceSelector,
                namespaces.as_ref().map(|node| node.span),
            ),
            (
                Setting::ExtraDependencies,
                raw.extra_dependencies.as_ref().map(|list| list.span),
            ),
            (Setting::ComplianceType, span_of(&compliance_type)),
            (Setting::MetadataComplianceType, span_of(&metadata_type)),
            (Setting::RecordDiff, span_of(&record_diff)),
            (Setting::RecreateOption, span_of(&recreate)),
            (
                Setting::ObjectSelector,
                objects.as_ref().map(|node| node.span),
            ),
            (Setting::GatekeeperAction, span_of(&gatekeeper_action)),
        ];
        for (setting, span) in written {
            if let Some(span) = span {
                options.origins.retain(|origin| origin.setting != setting);
                options.origins.push(Origin {
                    setting,
                    level,
                    span,
                });
            }
        }

        set(&mut options.remediation_action, action);
        set(&mut options.severity, severity);
        set(&mut options.prune_object_behavior, prune);
        set(&mut options.namespace_selector, namespaces);
        set(&mut options.extra_dependencies, dependencies);
        set(&mut options.ignore_pending, raw.ignore_pending.clone());
        set(&mut options.compliance_type, compliance_type);
        set(&mut options.metadata_compliance_type, metadata_type);
        set(&mut options.record_diff, record_diff);
        set(&mut options.recreate_option, recreate);
        set(&mut options.object_selector, objects);
        set(&mut options.gatekeeper_action, gatekeeper_action);
        inherit_sides(
            &mut options.evaluation_interval,
            &raw.evaluation_interval,
            |text| self.report.accept(interval(text)),
        );
        inherit_sides(&mut options.custom_message, &raw.custom_message, |text| {
            Some(text.clone())
        });
        Arc::new(options)
    }

    fn metadata_map(&mut self, field: &Option<StringMap>, is_labels: bool) -> Option<Node> {
        let pairs = field.as_ref()?;
        for (key, value) in pairs.iter() {
            // The prefix of an annotation's key may have capitals.
            let is_valid_key = names::is_label_key(&if is_labels {
                key.clone()
            } else {
                key.to_lowercase()
            });
            let invalid = if !is_valid_key {
                format!("`{key}` is not a valid key")
            } else if is_labels && !names::is_label_value(value) {
                format!("`{value}` is not a valid label value")
            } else {
                continue;
            };
            self.report.push(
                Code::InvalidLabel
                    .at(value.span, invalid)
                    .help(names::LABEL_RULE),
            );
        }
        Some(Node::map(
            pairs
                .iter()
                .map(|(key, value)| Entry::new(key.clone(), value)),
        ))
    }

    fn dependencies(
        &mut self,
        field: &Option<Spanned<Vec<Spanned<raw::Dependency>>>>,
    ) -> Option<Vec<Dependency>> {
        Some(
            field
                .as_ref()?
                .iter()
                .filter_map(|raw| self.dependency(raw))
                .collect(),
        )
    }

    fn dependency(&mut self, raw: &Spanned<raw::Dependency>) -> Option<Dependency> {
        let text = |field: &Option<Str>, default: &str| {
            given(field).map_or(default.into(), |text| text.value.clone())
        };
        let compliance = text(&self.word(&raw.compliance), "Compliant");
        let name = self
            .required(&raw.name, raw.span, "name")
            .inspect(|name| self.check_name(name, "dependency"))?;
        let written = text(&raw.kind, "Policy");
        let known = [
            "Policy",
            "PolicySet",
            "ConfigurationPolicy",
            "CertificatePolicy",
            "OperatorPolicy",
        ];
        let kind = known
            .into_iter()
            .find(|kind| kind.eq_ignore_ascii_case(&written))
            .map_or(written, Text::from);
        if let Some(namespace) = given(&raw.namespace)
            && matches!(&*kind, "ConfigurationPolicy" | "CertificatePolicy")
        {
            let message = format!("the hub refuses a namespace on a dependency of kind {kind}");
            self.report.push(
                Code::InvalidValue
                    .at(namespace.span, message)
                    .help("remove `namespace`"),
            );
        }
        let own_namespace = (kind == "Policy").then(|| self.namespace.value.clone());
        let namespace = given(&raw.namespace)
            .map(|namespace| namespace.value.clone())
            .or(own_namespace);
        // A dependency on a version that is not served would be pending for ever.
        let served = if matches!(&*kind, "PolicySet" | "OperatorPolicy") {
            POLICY_V1BETA1
        } else {
            POLICY_V1
        };
        Some(Dependency {
            api_version: text(&raw.api_version, served),
            kind,
            name,
            namespace,
            compliance,
        })
    }

    fn namespace_selector(&mut self, raw: &Spanned<raw::NamespaceSelector>) -> Option<Node> {
        if raw.is_unset() {
            return None;
        }
        let labels = map! { "matchLabels" => raw.match_labels.as_ref(), "matchExpressions" => raw.match_expressions.as_ref() };
        let mut entries = self
            .template_selector(&labels)
            .unwrap_or_default()
            .entries()
            .to_vec();
        for (key, patterns) in [("exclude", &raw.exclude), ("include", &raw.include)] {
            let Some(patterns) = patterns.as_ref().filter(|patterns| !patterns.is_empty()) else {
                continue;
            };
            for empty in patterns.iter().filter(|pattern| pattern.is_empty()) {
                let error = Code::InvalidValue
                    .at(empty.span, format!("`{key}` cannot hold an empty string"));
                self.report
                    .push(error.help("remove it; `*` matches every namespace"));
            }
            entries.push(Entry::new(key, Node::list(patterns)));
        }
        if let Some(inclusion) = self.word(&raw.terminating_inclusion) {
            entries.push(Entry::new("terminatingInclusion", &inclusion));
        }
        Some(Node::map(entries).in_fixed_order().at(raw.span))
    }

    /// A selector that the managed cluster evaluates. One with nothing written in it is unset.
    fn template_selector(&mut self, node: &Node) -> Option<Node> {
        let is_null_part = |entry: &Entry| {
            entry.value.is_null() && matches!(&*entry.key, "matchLabels" | "matchExpressions")
        };
        let node = node.filtered(|entry| !is_null_part(entry));
        if selector::is_blank(&node) || (node.is_list() && node.is_empty()) {
            return None;
        }
        let selector = selector::read(&node, Dialect::Generator, self.report)?;
        for comparison in selector
            .requirements()
            .filter(|requirement| requirement.is_comparison())
        {
            let error = Code::InvalidSelector.at(
                comparison.span,
                format!("a template's selector cannot compare numbers: `{comparison}`"),
            );
            self.report.push(error.help("list the values with `In`"));
        }
        // The message quotes the text, which a template may yet turn into a valid label.
        selector
            .invalid_labels()
            .filter(|error| !names::is_templated(&error.message))
            .for_each(|error| self.report.push(error));
        Some(selector.to_template_selector().at(node.span))
    }
}

/// The two sides inherit separately, and an empty string is a value.
fn inherit_sides(
    sides: &mut ByCompliance,
    raw: &Option<Box<raw::ByCompliance>>,
    mut check: impl FnMut(&Str) -> Option<Str>,
) {
    if let Some(raw) = raw {
        set(
            &mut sides.compliant,
            raw.compliant.as_ref().and_then(&mut check),
        );
        set(
            &mut sides.noncompliant,
            raw.noncompliant.as_ref().and_then(&mut check),
        );
    }
}
