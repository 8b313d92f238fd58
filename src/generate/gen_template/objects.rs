//! The Policies of a PolicyGenTemplate, their PlacementRule and binding, and its bare objects.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::document::{GenTemplate, SETTINGS, SourceEntry};
use super::overlay;
use super::sources::SourceCrs;
use crate::api::kube::object::split_api_version;
use crate::api::ocm::api::{POLICY_GROUP, POLICY_V1, PlacementKind, WAVE};
use crate::diagnostic::{Code, Report, Result, Span};
use crate::generate::config::allowed_warnings;
use crate::map;
use crate::yaml::{Node, Str};

/// Of all the sources of one template, each as often as it is named.
const MOST_VALUES: usize = 4_000_000;
const MOST_BYTES: usize = 256 << 20;

/// The entries of one `policyName`.
pub struct WrappedPolicy<'a> {
    pub name: Str,
    /// As [`GenTemplate::settings`].
    pub settings: [Str; 3],
    pub wave: Option<Node>,
    /// Each entry, with the objects that it gives.
    pub entries: Vec<(&'a SourceEntry, Vec<Node>)>,
}

/// The objects of a document; none if it has an error.
pub fn generate(document: &Node, sources: &SourceCrs, report: &mut Report) -> Vec<Node> {
    let (template, mut own) = Report::gather(|it| GenTemplate::read(document, it));
    let mut objects = Vec::new();
    if !own.has_errors() {
        let (wrapped, bare) = policies(&template, sources, &mut own);
        objects.extend(wrapped.iter().map(|it| policy(it, &template)));
        if !wrapped.is_empty() {
            objects.extend(placement(&template, &wrapped, &mut own));
        }
        objects.extend(bare);
    }
    if own.has_errors() {
        objects.clear();
    }
    let allowed = allowed_warnings(document, &mut own);
    own.silence(&allowed);
    report.append(own);
    objects
}

/// The policies in the order of their first entries, and the bare objects.
pub fn policies<'a>(
    template: &'a GenTemplate,
    sources: &SourceCrs,
    report: &mut Report,
) -> (Vec<WrappedPolicy<'a>>, Vec<Node>) {
    let (mut all, mut positions) = (Vec::<WrappedPolicy>::new(), FxHashMap::default());
    let (mut bare, mut values, mut bytes) = (BTreeMap::new(), 0, 0);
    for entry in &template.entries {
        let made = objects_of(entry, template, sources, report);
        let Some(objects) = report.accept(made) else {
            continue;
        };
        objects.iter().for_each(|it| {
            it.walk(&mut |node| (values, bytes) = (values + 1, bytes + node.text().len()))
        });
        if values > MOST_VALUES || bytes > MOST_BYTES {
            let message = format!(
                "the objects of this template go past the limit of {MOST_VALUES} values or {} MiB",
                MOST_BYTES >> 20
            );
            report.push(
                Code::LimitExceeded
                    .at(entry.file.span, message)
                    .help("split the template"),
            );
            break;
        }
        let Some(name) = &entry.policy else {
            let stated = entry.compliance_type.as_ref();
            let compliance_type = stated.unwrap_or(&template.compliance_type);
            if compliance_type.eq_ignore_ascii_case("mustnothave") {
                let message = "this entry is in no policy, so `mustnothave` is ignored and its objects are created";
                let warning = Code::NoEffect.at(entry.file.span, message);
                report.push(warning.help("give it `policyName`, and leave `wrapInPolicy` true"));
            }
            add_bare(entry, objects, &mut bare, report);
            continue;
        };
        let position = *positions.entry(&name.value).or_insert(all.len());
        if position == all.len() {
            let name = checked_name(template, name, report);
            all.push(WrappedPolicy {
                name,
                settings: template.settings.clone(),
                wave: None,
                entries: Vec::new(),
            });
        } else if all[position].entries.iter().all(|it| it.1.is_empty()) {
            let error = Code::InvalidManifest.at(
                all[position].name.span,
                "a policy cannot start with an empty source",
            );
            report.push(error.help("remove that entry"));
        }
        all[position].add(entry, objects, template, report);
    }
    (all, bare.into_values().flatten().collect())
}

fn objects_of(
    entry: &SourceEntry,
    template: &GenTemplate,
    sources: &SourceCrs,
    report: &mut Report,
) -> Result<Vec<Node>> {
    let (file, span) = (&entry.file, entry.file.span);
    let documents = sources.files.documents(&sources.find(file)?, span)?;
    if documents.len() > 1
        && ["spec", "data", "status"]
            .iter()
            .any(|it| !entry.overlay[*it].is_empty())
    {
        let error = Code::InvalidPatch.at(
            span,
            format!(
                "`{file}` has several objects, so its entry cannot set `spec`, `data` or `status`"
            ),
        );
        return Err(error.help("give each object a file of its own"));
    } else if documents.is_empty() {
        report.push(
            Code::NoEffect
                .at(span, format!("`{file}` has no object"))
                .help("remove this entry"),
        );
    }
    let mcp = template.mcp.as_ref().map(|it| &***it);
    documents
        .iter()
        .map(|it| overlay::apply(it, &entry.overlay, mcp, report))
        .collect()
}

/// The plugin keeps them by a file name of its own, so the last of one name wins.
fn add_bare(
    entry: &SourceEntry,
    objects: Vec<Node>,
    bare: &mut BTreeMap<String, Vec<Node>>,
    report: &mut Report,
) {
    let key = match &objects[..] {
        [only] if !only.name().is_empty() => format!(
            "{}-{}-{}",
            only.object_kind(),
            only.name(),
            only.namespace()
        ),
        [] | [_] => {
            let error = Code::InvalidManifest.at(
                entry.file.span,
                "an entry without a policy needs an object with a name",
            );
            return report.push(error.help("give it `policyName`, or `metadata.name`"));
        }
        _ => entry.file.to_string(),
    };
    if bare.insert(key, objects).is_some() {
        let warning = Code::NoEffect.at(
            entry.file.span,
            "this replaces what an earlier entry gives under the same name",
        );
        report.push(warning.help("remove one, or give them different names"));
    }
}

/// The template's name with a suffix.
fn checked_name(template: &GenTemplate, suffix: &Str, report: &mut Report) -> Str {
    let name = Str::new(format!("{}-{suffix}", template.name), suffix.span);
    if template.namespace.len() + 1 + name.len() > 63 {
        let message = format!("`{}.{name}` is longer than 63 bytes", template.namespace);
        report.push(
            Code::InvalidName
                .at(name.span, message)
                .help("shorten one of the names"),
        );
    }
    name
}

impl<'a> WrappedPolicy<'a> {
    fn add(
        &mut self,
        entry: &'a SourceEntry,
        objects: Vec<Node>,
        template: &GenTemplate,
        report: &mut Report,
    ) {
        for (index, stated) in entry.settings.iter().enumerate() {
            let (field, current) = (SETTINGS[index], &mut self.settings[index]);
            let Some(stated) = stated else { continue };
            let is_stated_before = self.entries.iter().any(|it| it.0.settings[index].is_some());
            if stated.value != current.value && is_stated_before {
                let is_refused = current.value != template.settings[index].value;
                let code = if is_refused {
                    Code::ConflictingFields
                } else {
                    Code::NoEffect
                };
                let message = format!(
                    "`{field}` holds for the whole policy, and a later entry sets it to `{stated}`"
                );
                let finding = code
                    .at(current.span, message)
                    .related(stated.span, "that entry");
                report.push(finding.help("make them agree, or give one another `policyName`"));
            }
            current.clone_from(stated);
        }
        let objects = Vec::from_iter(
            objects
                .iter()
                .map(|it| self.take_wave(it, entry.file.span, report)),
        );
        self.entries.push((entry, objects));
    }

    fn take_wave(&mut self, object: &Node, entry: Span, report: &mut Report) -> Node {
        let annotations = object.annotations();
        match (annotations[WAVE].non_null(), &self.wave) {
            (Some(wave), _) if !wave.is_string() => {
                let warning =
                    Code::NoEffect.at(wave.span, "this wave is dropped, as it is not text");
                report.push(warning.help("put it in quotes"));
            }
            (Some(wave), Some(earlier)) if wave != earlier => {
                let message = format!(
                    "this has the wave `{}`, but its policy has the wave `{}`",
                    wave.text(),
                    earlier.text()
                );
                let error = Code::ConflictingFields
                    .at(entry, message)
                    .related(earlier.span, "the policy's wave");
                report.push(error.help("give it another `policyName`, or set the wave under its `metadata.annotations`"));
            }
            (Some(wave), None) => self.wave = Some(wave.clone()),
            _ => {}
        }
        let rest = annotations.without(WAVE);
        match rest.is_empty() {
            true => object.with("metadata", object["metadata"].without("annotations")),
            false => object.with_path(&["metadata", "annotations"], rest),
        }
    }
}

fn policy(wrapped: &WrappedPolicy, template: &GenTemplate) -> Node {
    let [action, compliant, noncompliant] = &wrapped.settings;
    let mut entries = Vec::new();
    for (entry, objects) in &wrapped.entries {
        let compliance_type = entry
            .compliance_type
            .as_ref()
            .unwrap_or(&template.compliance_type);
        entries.extend(objects.iter().map(|it| {
            map! { "complianceType" => compliance_type, "objectDefinition" => it }
                .at(entry.file.span)
        }));
    }
    let configuration = map! {
        "apiVersion" => POLICY_V1,
        "kind" => "ConfigurationPolicy",
        "metadata" => map! { "name" => &Str::new(format!("{}-config", wrapped.name), wrapped.name.span) },
        "spec" => map! {
            "evaluationInterval" => map! { "compliant" => compliant, "noncompliant" => noncompliant },
            "namespaceSelector" => map! { "exclude" => Node::list(["kube-*"]), "include" => Node::list(["*"]) },
            "object-templates" => Node::list(entries),
            "remediationAction" => action,
            "severity" => "low",
        },
    };
    let annotations = map! {
        "policy.open-cluster-management.io/categories" => "CM Configuration Management",
        "policy.open-cluster-management.io/controls" => "CM-2 Baseline Configuration",
        "policy.open-cluster-management.io/standards" => "NIST SP 800-53",
        WAVE => wrapped.wave.as_ref(),
    };
    let templates =
        Node::list([map! { "objectDefinition" => configuration.at(wrapped.name.span) }]);
    let policy = map! {
        "apiVersion" => POLICY_V1,
        "kind" => "Policy",
        "metadata" => map! { "annotations" => annotations, "name" => &wrapped.name, "namespace" => &template.namespace },
        "spec" => map! { "disabled" => false, "policy-templates" => templates, "remediationAction" => action },
    };
    policy.at(wrapped.name.span)
}

fn placement(template: &GenTemplate, policies: &[WrappedPolicy], report: &mut Report) -> [Node; 2] {
    let (kind, span) = (PlacementKind::PlacementRule, template.name.span);
    let [rule, binding] = ["placementrules", "placementbinding"]
        .map(|it| checked_name(template, &Str::new(it, span), report));
    if template.expressions.is_empty() {
        let message = format!(
            "the policies of `{}` go to every cluster, as it has no `bindingRules`",
            template.name
        );
        report.push(
            Code::EveryCluster
                .at(span, message)
                .help("add some; for every cluster on purpose, allow `every-cluster`"),
        );
    }
    let subjects = policies
        .iter()
        .map(|it| map! { "apiGroup" => POLICY_GROUP, "kind" => "Policy", "name" => &it.name });
    let objects = [
        map! {
            "apiVersion" => kind.api_version(),
            "kind" => kind.name(),
            "metadata" => map! { "name" => &rule, "namespace" => &template.namespace },
            "spec" => map! { "clusterSelector" => map! { "matchExpressions" => Node::list(&template.expressions) } },
        },
        map! {
            "apiVersion" => POLICY_V1,
            "kind" => "PlacementBinding",
            "metadata" => map! { "name" => &binding, "namespace" => &template.namespace },
            "placementRef" => map! { "apiGroup" => split_api_version(kind.api_version()).0, "kind" => kind.name(), "name" => &rule },
            "subjects" => Node::list(subjects),
        },
    ];
    objects.map(|it| it.at(span))
}
