//! Settings that change nothing, because of the kinds of manifest below them.

use rustc_hash::FxHashSet;

use super::action::denies;
use super::direct::is_informing_operator;
use super::wrapping::Wrapping;
use crate::api::kube::names::is_templated;
use crate::api::ocm::action::Action;
use crate::api::ocm::api::{CONSTRAINT_GROUP, RAW_TEMPLATES};
use crate::diagnostic::{Code, Report};
use crate::generate::config::{Level, Setting, SettingOrigin, TemplateOptions};
use crate::yaml::Node;

/// Which of the written settings have had an effect so far.
#[derive(Default)]
pub(super) struct Usage {
    honoured: Vec<SettingOrigin>,
    /// With the kind of object that ignored it.
    ignored: Vec<(SettingOrigin, Wrapping)>,
}

impl Usage {
    /// Records what the settings in force do to one object.
    pub fn record(&mut self, object: &Node, wrapping: Wrapping, options: &TemplateOptions) {
        for &origin in &options.origins {
            // Defaults are often copied whole from one generator to the next, so only the gravest
            // of them is reported.
            let is_enforce = origin.setting == Setting::RemediationAction && options.enforces();
            if origin.level == Level::Defaults && !is_enforce {
                continue;
            }
            if !is_honoured(origin.setting, object, wrapping, options) {
                self.ignored.push((origin, wrapping));
            } else if !self.honoured.contains(&origin) {
                self.honoured.push(origin);
            }
        }
    }

    /// Records a manifest that could not be read, on which any setting might have had an effect.
    pub fn record_unknown(&mut self, options: &TemplateOptions) {
        self.honoured.extend(&options.origins);
    }

    pub fn append(&mut self, other: Usage) {
        self.honoured.extend(other.honoured);
        self.ignored.extend(other.ignored);
    }

    /// Warns of each setting that nothing honoured.
    pub fn report(self, report: &mut Report) {
        if self.ignored.is_empty() {
            return;
        }
        let mut settled = FxHashSet::from_iter(self.honoured);
        for (origin, wrapping) in self.ignored {
            if settled.insert(origin) {
                let (subject, help) = explanation(origin.setting, wrapping);
                let message = format!("`{}` has no effect on {subject}", origin.setting.field());
                report.push(Code::NoEffect.at(origin.span, message).help(help));
            }
        }
    }
}

/// Whether the object ships as the setting says, because the setting applies to it or because it
/// says the same itself.
fn is_honoured(
    setting: Setting,
    object: &Node,
    wrapping: Wrapping,
    options: &TemplateOptions,
) -> bool {
    match (wrapping, setting) {
        (_, Setting::GatekeeperAction) => object.group() == CONSTRAINT_GROUP,
        (Wrapping::Object, Setting::ObjectSelector) => {
            object.name().is_empty() || is_templated(object.name())
        }
        (Wrapping::Object, _) => true,
        (Wrapping::Raw, _) => is_honoured_by_raw(setting, object[RAW_TEMPLATES].text(), options),
        // This has a warning of its own.
        (Wrapping::Direct, Setting::RemediationAction) if is_informing_operator(object) => true,
        (Wrapping::Direct, _) => is_honoured_by_policy(setting, &object["spec"], options),
        (Wrapping::Gatekeeper, Setting::Severity) => true,
        (Wrapping::Gatekeeper, Setting::ExtraDependencies) => options.extra_dependencies.is_empty(),
        (Wrapping::Gatekeeper, Setting::RemediationAction) => {
            object.group() == CONSTRAINT_GROUP && denies(object) == options.enforces()
        }
        (Wrapping::Gatekeeper, _) => is_harmless(setting, options),
    }
}

/// Whether the setting only repeats what holds anyway.
fn is_harmless(setting: Setting, options: &TemplateOptions) -> bool {
    match setting {
        Setting::ComplianceType => options.compliance_type.eq_ignore_ascii_case("musthave"),
        Setting::PruneObjectBehavior => options
            .prune_object_behavior
            .as_ref()
            .is_none_or(|word| word.value == "None"),
        _ => false,
    }
}

/// Raw templates get the options of a ConfigurationPolicy, but carry those of each object template
/// themselves.
fn is_honoured_by_raw(setting: Setting, text: &str, options: &TemplateOptions) -> bool {
    match setting {
        Setting::ComplianceType => {
            let word = options.compliance_type.to_ascii_lowercase();
            is_harmless(setting, options) || text.to_ascii_lowercase().contains(&*word)
        }
        Setting::MetadataComplianceType
        | Setting::RecordDiff
        | Setting::RecreateOption
        | Setting::ObjectSelector => text.contains(setting.field()),
        _ => true,
    }
}

fn is_honoured_by_policy(setting: Setting, spec: &Node, options: &TemplateOptions) -> bool {
    let own = &spec[setting.field()];
    let says = |node: &Node, word: &str| node.text().eq_ignore_ascii_case(word);
    let in_templates = || {
        spec["object-templates"]
            .items()
            .iter()
            .map(|template| &template[setting.field()])
    };
    match setting {
        Setting::ExtraDependencies => true,
        // A template that enforces against the generator's word has a warning of its own.
        Setting::RemediationAction => {
            Action::of(own) == Some(Action::Enforce) || !options.enforces()
        }
        Setting::Severity => says(own, &options.severity),
        Setting::PruneObjectBehavior => {
            let word = options.prune_object_behavior.as_ref();
            is_harmless(setting, options) || word.is_some_and(|word| says(own, word))
        }
        Setting::NamespaceSelector => !own.is_null(),
        Setting::ComplianceType => {
            let word = &options.compliance_type;
            says(own, word)
                || in_templates().any(|own| says(own, word))
                || is_honoured_by_raw(setting, spec[RAW_TEMPLATES].text(), options)
        }
        _ => {
            in_templates().any(|own| !own.is_null())
                || spec[RAW_TEMPLATES].text().contains(setting.field())
        }
    }
}

/// What ignores the setting, and what to do.
fn explanation(setting: Setting, wrapping: Wrapping) -> (&'static str, &'static str) {
    match (wrapping, setting) {
        (_, Setting::GatekeeperAction) => {
            ("manifests that hold no Gatekeeper constraint", "remove it")
        }
        (Wrapping::Object, _) => (
            "an object that has a name",
            "remove it, or remove the object's `metadata.name`",
        ),
        (Wrapping::Raw, _) => (
            "`object-templates-raw`",
            "set it on each template inside the text",
        ),
        (Wrapping::Direct, _) => (
            "a manifest that is a policy template itself",
            "set it in that manifest, or remove it",
        ),
        (Wrapping::Gatekeeper, Setting::RemediationAction) => (
            "Gatekeeper objects that are not wrapped",
            "use `gatekeeperEnforcementAction` to say whether a constraint denies",
        ),
        (Wrapping::Gatekeeper, _) => (
            "Gatekeeper objects that are not wrapped",
            "remove it, or set `informGatekeeperPolicies: true`",
        ),
    }
}
