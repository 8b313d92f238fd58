//! The `patches` of a manifest entry.

use rustc_hash::FxHashMap;

use super::object::{check_object, is_raw};
use crate::config::Manifest;
use crate::diagnostic::{Code, Report, Result};
use crate::files::Documents;
use crate::kustomize::{Id, as_output, keeping_identity};
use crate::ocm::api::RAW_TEMPLATES;
use crate::patch::{self, CustomSchema, SchemaUse, through_json};
use crate::yaml::{Budget, Node, Str};

/// The objects with the entry's patches applied, as kustomize would print them.
pub(super) fn apply(
    manifest: &Manifest,
    objects: Vec<Node>,
    schema: Option<&CustomSchema>,
    read_file: impl Fn(&Node) -> Result<Documents>,
    report: &mut Report,
) -> Result<Vec<Node>> {
    let Some(first) = manifest.patches.first() else {
        return Ok(objects);
    };
    let is_text = |object: &Node| is_raw(object) && object.object_kind().is_empty();
    if objects.iter().any(is_text) {
        let message = format!("`{RAW_TEMPLATES}` is text, which a patch cannot change");
        let error = Code::InvalidPatch.at(first.span, message);
        return Err(error.help("make the change in the file itself"));
    }
    let mut patcher = Patcher::new(&objects, schema, report);
    for entry in &manifest.patches {
        match entry.entries() {
            [only] if only.key == "path" && only.value.is_string() => {
                patcher.apply_file(&read_file(&only.value)?)
            }
            _ => patcher.try_apply(entry),
        }
    }
    let patched: Vec<Node> = patcher.objects.iter().flatten().map(as_output).collect();
    for object in &patched {
        check_object(object)?;
    }
    if let Some(path) = &manifest.schema_path {
        check_schema_use(path, patcher.schema_use, report);
    }
    Ok(patched)
}

/// Whoever gives a schema expects lists to merge, so a list that is replaced all the same loses
/// items unnoticed.
fn check_schema_use(path: &Str, schema_use: SchemaUse, report: &mut Report) {
    if !schema_use.replaced_list || schema_use.merged_list {
        return;
    }
    let (lack, help) = if schema_use.describes_object {
        (
            "gives no merge keys for the lists in these patches",
            "add `x-kubernetes-patch-merge-key` and `x-kubernetes-patch-strategy: merge`, or in \
             a CRD `x-kubernetes-list-type: map` and its keys",
        )
    } else {
        (
            "does not describe the kind that is patched",
            "name a schema of the object's group, version and kind",
        )
    };
    let message = format!("`{path}` {lack}, so they replace whole lists");
    report.push(Code::NoEffect.at(path.span, message).help(help));
}

struct Patcher<'a> {
    /// `None` once a patch has deleted it.
    objects: Vec<Option<Node>>,
    by_id: FxHashMap<Id, Vec<usize>>,
    schema: Option<&'a CustomSchema>,
    budget: Budget,
    schema_use: SchemaUse,
    report: &'a mut Report,
}

impl<'a> Patcher<'a> {
    fn new(objects: &[Node], schema: Option<&'a CustomSchema>, report: &'a mut Report) -> Self {
        let mut by_id: FxHashMap<Id, Vec<usize>> = FxHashMap::default();
        // A lone object takes every patch, so it is never looked up.
        if objects.len() > 1 {
            for (index, object) in objects.iter().enumerate() {
                by_id.entry(Id::of(object)).or_default().push(index);
            }
        }
        Self {
            objects: objects.iter().map(through_json).map(Some).collect(),
            by_id,
            schema,
            budget: Budget::default(),
            schema_use: SchemaUse::default(),
            report,
        }
    }

    /// Each document of a patch file is a patch, or a list of them.
    fn apply_file(&mut self, documents: &[Node]) {
        for document in documents {
            if document.is_list() {
                for patch in document.items() {
                    self.try_apply(patch);
                }
            } else {
                self.try_apply(document);
            }
        }
    }

    /// A patch that fails changes nothing, so that the mistakes of later ones are found too.
    fn try_apply(&mut self, patch: &Node) {
        let result = self.apply(patch);
        self.report.accept(result);
    }

    fn apply(&mut self, patch: &Node) -> Result<()> {
        let invalid =
            |message: &str, help: &str| Err(Code::InvalidPatch.at(patch.span, message).help(help));
        if !patch.is_map() {
            return invalid(
                &format!("a patch is a mapping, not {}", patch.describe()),
                "name a patch file as `{path: FILE}`",
            );
        }
        if patch["patch"].is_string()
            || (patch["path"].is_string() && patch.get("target").is_some())
        {
            return invalid(
                "`patch` and `target` belong in a kustomization",
                "write the patch itself here, or `{path: FILE}`",
            );
        }
        let is_operation = patch::is_operation(patch);
        let index = match self.objects.len() {
            1 => 0,
            _ if is_operation => {
                return invalid(
                    "a JSON patch operation needs a manifest with one object",
                    "give the object a file of its own",
                );
            }
            _ => self.index_of(patch)?,
        };
        let Some(object) = self.objects[index].clone() else {
            return invalid(
                "an earlier patch deleted this patch's object",
                "remove one of the two",
            );
        };
        self.objects[index] = if is_operation {
            let operations = std::slice::from_ref(patch);
            Some(patch::apply_operations(
                &object,
                operations,
                &mut self.budget,
            )?)
        } else {
            self.merge(object, patch)?
        };
        Ok(())
    }

    fn index_of(&self, patch: &Node) -> Result<usize> {
        let message = match self.by_id.get(&Id::of(patch)).map(Vec::as_slice) {
            Some(&[index]) => return Ok(index),
            Some(_) => format!("this patch matches more than one {}", patch.identity()),
            None if self.objects.is_empty() => "the manifest has no object to patch".into(),
            None if patch.name().is_empty() || patch.object_kind().is_empty() => {
                "this patch does not say which object it is for".into()
            }
            None => format!("the manifest has no {} to patch", patch.identity()),
        };
        let help = "with several objects, a patch needs the `apiVersion`, `kind`, name and \
                    namespace of one of them";
        Err(Code::InvalidPatch.at(patch.span, message).help(help))
    }

    fn merge(&mut self, mut object: Node, patch: &Node) -> Result<Option<Node>> {
        check_same_type(&object, patch)?;
        if self.objects.len() == 1 {
            for field in ["name", "namespace"] {
                let written = &patch["metadata"][field];
                if !written.is_empty() {
                    object = object.with_path(&["metadata", field], written.text());
                }
            }
        }
        if object["metadata"]
            .get("namespace")
            .is_some_and(Node::is_empty)
        {
            object = object.with("metadata", object["metadata"].without("namespace"));
        }
        if patch["$patch"].text() == "replace" {
            let warning = Code::PatchIgnored.at(
                patch["$patch"].span,
                "kustomize's merge ignores a patch that replaces the whole object",
            );
            self.report
                .push(warning.help("put `$patch: replace` in the fields to replace"));
            return Ok(Some(object));
        }
        let merged = patch::merge(
            &object,
            &keeping_identity(&through_json(patch), &object),
            self.schema,
        )?;
        self.report.append(merged.warnings);
        self.schema_use.add(merged.schema_use);
        Ok(merged.object)
    }
}

fn check_same_type(object: &Node, patch: &Node) -> Result<()> {
    for field in ["apiVersion", "kind"] {
        let (stated, actual) = (&patch[field], &object[field]);
        if !stated.is_empty() && stated != actual {
            let message = format!(
                "the patch is for `{}`, but the object is `{}`",
                stated.text(),
                actual.text()
            );
            let error = Code::InvalidPatch.at(stated.span, message);
            return Err(error.help(format!("correct `{field}`, or leave it out")));
        }
    }
    Ok(())
}
