//! One PolicyGenTemplate as a PolicyGenerator with a PlacementRule.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use super::patches;
use crate::api::ocm::api::{POLICY_V1, WAVE};
use crate::diagnostic::{Report, Result};
use crate::files::{self, Resolved};
use crate::generate::gen_template::{self, GenTemplate, SOURCE_CRS, SourceCrs, SourceEntry};
use crate::map;
use crate::migrate::proof::refusal;
use crate::yaml::{self, Entry, Node, Str};

/// What the generators of one file need beside it.
#[derive(Clone, Default)]
pub(super) struct Additions {
    /// The text of each new file, by its resolved path.
    pub files: BTreeMap<PathBuf, String>,
    pub has_operations: bool,
}

/// `None` for a template without entries, as a generator must have a policy.
pub(super) fn generator(
    document: &Node,
    sources: &SourceCrs,
    additions: &mut Additions,
) -> Result<Option<Node>> {
    // Today's build has reported what there is to say.
    let template = GenTemplate::read(document, &mut Report::default());
    if let Some(bare) = template.entries.iter().find(|it| it.policy.is_none()) {
        let why = "this gives an object outside any policy, which a PolicyGenerator cannot";
        return Err(refusal(
            bare.file.span,
            why,
            "list that object under `resources`, and remove this entry",
        ));
    } else if template.entries.is_empty() {
        return Ok(None);
    }
    let settings = |own: &[Str; 3], others: Option<&[Str; 3]>| {
        let stated = |index: usize| {
            others
                .is_none_or(|it| it[index].value != own[index].value)
                .then(|| &own[index])
        };
        (
            stated(0).map(Node::from),
            map! { "compliant" => stated(1), "noncompliant" => stated(2) },
        )
    };
    let mut policies = Vec::new();
    for policy in gen_template::policies(&template, sources, &mut Report::default()).0 {
        let mut manifests = Vec::new();
        for (entry, objects) in policy.entries.iter().filter(|it| !it.1.is_empty()) {
            let (path, patches) = manifest(entry, objects, &template, sources, additions)?;
            let own_type = entry
                .compliance_type
                .as_ref()
                .filter(|it| it.value != template.compliance_type.value);
            manifests.push(map! {
                "path" => path,
                "name" => manifests.is_empty().then(|| format!("{}-config", policy.name)),
                "complianceType" => own_type,
                "patches" => Node::list(patches).non_empty(),
            });
        }
        let (action, intervals) = settings(&policy.settings, Some(&template.of_policy));
        policies.push(map! {
            "name" => &policy.name,
            "policyAnnotations" => policy.wave.as_ref().map(|it| map! { WAVE => it }),
            "remediationAction" => action,
            "evaluationInterval" => intervals.non_empty(),
            "manifests" => Node::list(manifests),
        });
    }
    let (action, intervals) = settings(&template.of_policy, None);
    let placement = map! {
        "name" => format!("{}-placementrules", template.name),
        "clusterSelector" => selector(&template.expressions),
    };
    let defaults = map! {
        "namespace" => &template.namespace,
        "placement" => placement,
        "remediationAction" => action,
        "complianceType" => Some(&template.compliance_type).filter(|it| it.value != "musthave"),
        "evaluationInterval" => intervals,
        "namespaceSelector" => map! {
            "include" => Node::list(["*"]),
            "exclude" => Node::list(["kube-*"]),
        },
    };
    let is_identity = |it: &Entry| matches!(&*it.key, "name" | "namespace");
    let binding = format!("{}-placementbinding", template.name);
    Ok(Some(map! {
        "apiVersion" => POLICY_V1,
        "kind" => "PolicyGenerator",
        "metadata" => document["metadata"].filtered(is_identity),
        "placementBindingDefaults" => map! { "name" => binding },
        "policyDefaults" => defaults,
        "policies" => Node::list(policies),
    }))
}

/// Pairs, where those give the same expressions.
fn selector(expressions: &[Node]) -> Node {
    let pair = |it: &Node| match (it["operator"].text(), it["values"].items()) {
        ("In", [value]) => Some(Entry::new(it["key"].text(), value.clone())),
        ("Exists", []) => Some(Entry::new(it["key"].text(), Node::from(""))),
        _ => None,
    };
    let pairs = expressions
        .iter()
        .map(pair)
        .collect::<Option<Vec<_>>>()
        .filter(|it| !it.is_empty());
    pairs.map_or_else(
        || map! { "matchExpressions" => Node::list(expressions) },
        Node::map,
    )
}

/// Its path and its patches. The source is copied if a generator could not read it where it is, and
/// written out as it should be if no patches give that.
fn manifest(
    entry: &SourceEntry,
    objects: &[Node],
    template: &GenTemplate,
    sources: &SourceCrs,
    additions: &mut Additions,
) -> Result<(String, Vec<Node>)> {
    let (found, span) = (sources.find(&entry.file)?, entry.file.span);
    let parts = Path::new(&**entry.file)
        .components()
        .filter(|it| matches!(it, Component::Normal(_)));
    let usual = Path::new(SOURCE_CRS).join(PathBuf::from_iter(parts));
    let Some(patches) = patches::between(&sources.files.documents(&found, span)?, objects) else {
        let text = as_text(objects);
        let path = add_file(
            &with_suffix(&usual, &template.name),
            text,
            sources,
            additions,
        );
        return Ok((path, Vec::new()));
    };
    additions.has_operations |= patches.iter().any(|it| it.get("op").is_some());
    let as_written = files::normalize(&Path::new(SOURCE_CRS).join(&**entry.file));
    let is_at = |path: &Path| {
        sources
            .files
            .tree
            .resolve(&sources.base.join(path))
            .is_ok_and(|it: Resolved| it.path == found.path)
    };
    let path = match found.path.strip_prefix(sources.base) {
        Ok(_) if is_at(&as_written) => as_written.to_string_lossy().into(),
        _ => {
            let text = sources.files.source(&found.path).map(|it| it.text.clone());
            add_file(&usual, text.unwrap_or_default(), sources, additions)
        }
    };
    Ok((path, patches))
}

pub(super) fn as_text(documents: &[Node]) -> String {
    let texts = documents.iter().map(yaml::emit_source);
    texts.map(|text| format!("---\n{text}")).collect()
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    path.with_file_name(format!("{stem}-{}.yaml", suffix.replace('/', "-")))
}

/// The result is its path from the base directory, which has a number if another file has that name.
fn add_file(wanted: &Path, text: String, sources: &SourceCrs, additions: &mut Additions) -> String {
    let numbered = (2..).map(|it: usize| with_suffix(wanted, &it.to_string()));
    let is_free = |path: &PathBuf| {
        let path = sources.base.join(path);
        sources.files.tree.resolve(&path).is_err()
            && additions.files.get(&path).is_none_or(|it| *it == text)
    };
    let path = std::iter::once(wanted.into())
        .chain(numbered)
        .find(is_free)
        .expect("there are endless numbers");
    additions.files.insert(sources.base.join(&path), text);
    path.to_string_lossy().into()
}
