//! One PolicyGenTemplate as a PolicyGenerator with a PlacementRule.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use super::patches;
use crate::api::ocm::api::{POLICY_V1, WAVE};
use crate::diagnostic::{Report, Result};
use crate::files;
use crate::generate::config::ALLOW_ANNOTATION;
use crate::generate::gen_template::{self, GenTemplate, SOURCE_CRS, SourceCrs, SourceEntry};
use crate::map;
use crate::migrate::proof::refusal;
use crate::yaml::{self, Entry, Node};

/// The directory for copies of sources. It is not `source-crs`, which is often a submodule, a link or
/// ignored by git, and in which a copy would hide the image's file from the templates that stay.
pub const COPIED_CRS: &str = "copied-crs";

/// The text of new files, by their resolved paths.
pub(super) type NewFiles = BTreeMap<PathBuf, String>;

/// What the generators of one file need beside it.
#[derive(Default)]
pub(super) struct Additions {
    pub files: NewFiles,
    pub needs_this_program: bool,
}

pub(super) struct Converter<'a> {
    pub sources: SourceCrs<'a>,
    /// What other files have added, so that no name is given twice.
    pub taken: &'a NewFiles,
    pub additions: &'a mut Additions,
}

/// `None` for a template without entries, as a generator must have a policy.
pub(super) fn generator(document: &Node, converter: &mut Converter) -> Result<Option<Node>> {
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
    let mut policies = Vec::new();
    for policy in gen_template::policies(&template, &converter.sources, &mut Report::default()).0 {
        let mut manifests = Vec::new();
        for (entry, objects) in policy.entries.iter().filter(|it| !it.1.is_empty()) {
            let (path, patches) = converter.manifest(entry, objects, &template)?;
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
        let [action, compliant, noncompliant] = std::array::from_fn(|index| {
            Some(&policy.settings[index]).filter(|it| it.value != template.settings[index].value)
        });
        let intervals = map! { "compliant" => compliant, "noncompliant" => noncompliant };
        policies.push(map! {
            "name" => &policy.name,
            "policyAnnotations" => policy.wave.as_ref().map(|it| map! { WAVE => it }),
            "remediationAction" => action,
            "evaluationInterval" => intervals.non_empty(),
            "manifests" => Node::list(manifests),
        });
    }
    let [action, compliant, noncompliant] = &template.settings;
    let placement = map! {
        "name" => format!("{}-placementrules", template.name),
        "clusterSelector" => selector(&template.expressions),
    };
    let defaults = map! {
        "namespace" => &template.namespace,
        "placement" => placement,
        "remediationAction" => action,
        "complianceType" => Some(&template.compliance_type).filter(|it| it.value != "musthave"),
        "evaluationInterval" => map! { "compliant" => compliant, "noncompliant" => noncompliant },
        "namespaceSelector" => map! {
            "include" => Node::list(["*"]),
            "exclude" => Node::list(["kube-*"]),
        },
    };
    // The Go generator refuses a namespace here.
    let allowed = document
        .annotations()
        .filtered(|it| it.key == ALLOW_ANNOTATION);
    let metadata = map! { "name" => &template.name, "annotations" => allowed.non_empty() };
    let binding = format!("{}-placementbinding", template.name);
    Ok(Some(map! {
        "apiVersion" => POLICY_V1,
        "kind" => "PolicyGenerator",
        "metadata" => metadata,
        "placementBindingDefaults" => map! { "name" => binding },
        "policyDefaults" => defaults,
        "policies" => Node::list(policies),
    }))
}

/// The selector as pairs of label and value if those give the same expressions, and else in full.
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

impl Converter<'_> {
    /// The path and the patches of an entry's manifest. The source is copied if a generator could not
    /// read it where it is, and written out as it should be if no patches give that.
    fn manifest(
        &mut self,
        entry: &SourceEntry,
        objects: &[Node],
        template: &GenTemplate,
    ) -> Result<(String, Vec<Node>)> {
        let (files, base) = (self.sources.files, self.sources.base);
        let (found, span) = (self.sources.find(&entry.file)?, entry.file.span);
        let name = Path::new(&**entry.file);
        let parts = name
            .components()
            .filter(|it| matches!(it, Component::Normal(_)));
        let copy = Path::new(COPIED_CRS).join(PathBuf::from_iter(parts));
        let documents = files.documents(&found, span)?;
        let Some(patches) = patches::between(&documents, objects) else {
            let path = self.add_file(&with_suffix(&copy, &template.name), as_text(objects));
            return Ok((path, Vec::new()));
        };
        self.additions.needs_this_program |= !patches::suit_go(&patches, &documents, objects);
        let as_written = files::normalize(&Path::new(SOURCE_CRS).join(name));
        let there = files.tree.resolve(&base.join(&as_written));
        if found.path.starts_with(base) && there.is_ok_and(|it| it.path == found.path) {
            return Ok((as_written.to_string_lossy().into(), patches));
        }
        let text = files.source(&found.path).map(|it| it.text.clone());
        Ok((self.add_file(&copy, text.unwrap_or_default()), patches))
    }

    /// Gives the file's path from the base directory, with a number if another file has that name.
    fn add_file(&mut self, wanted: &Path, text: String) -> String {
        let (files, base) = (self.sources.files, self.sources.base);
        let is_free = |path: &PathBuf| {
            let path = base.join(path);
            let planned = self.additions.files.get(&path).or(self.taken.get(&path));
            files.tree.resolve(&path).is_err() && planned.is_none_or(|it| *it == text)
        };
        let numbered = (2..).map(|it: usize| with_suffix(wanted, &it.to_string()));
        let path = std::iter::once(wanted.into())
            .chain(numbered)
            .find(is_free)
            .expect("there are endless numbers");
        self.additions.files.insert(base.join(&path), text);
        path.to_string_lossy().into()
    }
}

pub(super) fn as_text(documents: &[Node]) -> String {
    let texts = documents.iter().map(yaml::emit_source);
    texts.map(|text| format!("---\n{text}")).collect()
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    path.with_file_name(format!("{stem}-{}.yaml", suffix.replace('/', "-")))
}
