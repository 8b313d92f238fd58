//! The `patches` of a manifest entry.

use rustc_hash::FxHashMap;

use super::object::{check_object, is_raw};
use crate::api::admission::writes::is_built_in;
use crate::api::ocm::api::RAW_TEMPLATES;
use crate::diagnostic::{Code, Diagnostic, Report, Result};
use crate::files::Documents;
use crate::generate::config::Manifest;
use crate::kustomize::patch::{self, CustomSchema, SchemaUse, through_json};
use crate::kustomize::{Id, as_output, keeping_identity};
use crate::yaml::{Budget, Kind, Node, Str};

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
    let mut patches = Vec::new();
    for entry in &manifest.patches {
        match entry.entries() {
            [only] if only.key == "path" && only.value.is_string() => {
                // Each document of a patch file is a patch, or a list of them.
                for document in read_file(&only.value)?.iter() {
                    if document.is_list() {
                        patches.extend_from_slice(document.items());
                    } else {
                        patches.push(document.clone());
                    }
                }
            }
            _ => patches.push(entry.clone()),
        }
    }
    let all_series = sort_by_object(patches, &objects, report);
    let mut patcher = Patcher::new(objects.len() == 1, schema, report);
    let mut patched = Vec::with_capacity(objects.len());
    for (object, series) in objects.iter().zip(&all_series) {
        patched.extend(patcher.apply_all(object, series));
    }
    for object in &patched {
        check_object(object)?;
    }
    if let Some(path) = &manifest.schema_path {
        check_schema_use(path, patcher.schema_use, report);
    }
    Ok(patched)
}

/// One object of a manifest after some patches, which name it unless it is alone there. `None` if they
/// fail, or give a warning.
pub fn patched(object: &Node, patches: &[Node], is_lone_object: bool) -> Option<Node> {
    let mut report = Report::default();
    let result = Patcher::new(is_lone_object, None, &mut report).apply_all(object, patches);
    result.filter(|_| report.is_empty())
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

/// The patches of each object, in order.
fn sort_by_object(patches: Vec<Node>, objects: &[Node], report: &mut Report) -> Vec<Vec<Node>> {
    let mut by_id: FxHashMap<Id, Vec<usize>> = FxHashMap::default();
    // A lone object takes every patch, so it is never looked up.
    if objects.len() > 1 {
        for (index, object) in objects.iter().enumerate() {
            by_id.entry(Id::of(object)).or_default().push(index);
        }
    }
    let mut series = vec![Vec::new(); objects.len()];
    for patch in patches {
        let index = check_form(&patch).and_then(|()| match objects {
            [_] => Ok(0),
            _ => index_of(&patch, &by_id),
        });
        if let Some(index) = report.accept(index) {
            series[index].push(patch);
        }
    }
    series
}

fn invalid(patch: &Node, message: impl Into<String>, help: &str) -> Diagnostic {
    Code::InvalidPatch.at(patch.span, message).help(help)
}

fn check_form(patch: &Node) -> Result<()> {
    if !patch.is_map() {
        let message = format!("a patch is a mapping, not {}", patch.describe());
        return Err(invalid(
            patch,
            message,
            "name a patch file as `{path: FILE}`",
        ));
    }
    if patch["patch"].is_string() || (patch["path"].is_string() && patch.get("target").is_some()) {
        let message = "`patch` and `target` belong in a kustomization";
        return Err(invalid(
            patch,
            message,
            "write the patch itself here, or `{path: FILE}`",
        ));
    }
    Ok(())
}

/// The one among several objects that a patch is for.
fn index_of(patch: &Node, by_id: &FxHashMap<Id, Vec<usize>>) -> Result<usize> {
    if patch::is_operation(patch) {
        let message = "a JSON patch operation needs a manifest with one object";
        return Err(invalid(patch, message, "give the object a file of its own"));
    }
    let message = match by_id.get(&Id::of(patch)).map(Vec::as_slice) {
        Some(&[index]) => return Ok(index),
        Some(_) => format!("this patch matches more than one {}", patch.identity()),
        None if by_id.is_empty() => "the manifest has no object to patch".into(),
        None if patch.name().is_empty() || patch.object_kind().is_empty() => {
            "this patch does not say which object it is for".into()
        }
        None => format!("the manifest has no {} to patch", patch.identity()),
    };
    let help = "with several objects, a patch needs the `apiVersion`, `kind`, name and namespace \
                of one of them";
    Err(invalid(patch, message, help))
}

struct Patcher<'a> {
    is_lone_object: bool,
    schema: Option<&'a CustomSchema>,
    budget: Budget,
    schema_use: SchemaUse,
    report: &'a mut Report,
}

impl<'a> Patcher<'a> {
    fn new(is_lone_object: bool, schema: Option<&'a CustomSchema>, report: &'a mut Report) -> Self {
        Self {
            is_lone_object,
            schema,
            budget: Budget::default(),
            schema_use: SchemaUse::default(),
            report,
        }
    }

    /// The object after its patches; `None` if they delete it.
    fn apply_all(&mut self, object: &Node, patches: &[Node]) -> Option<Node> {
        let schema = self.schema;
        let mut apply = |object, patch: &Node| self.try_apply(object, patch);
        let result = patch::apply_series(Some(through_json(object)), patches, schema, &mut apply);
        result.as_ref().map(as_output)
    }

    /// A patch that fails changes nothing, so that the mistakes of later ones are found too.
    fn try_apply(&mut self, object: Option<Node>, patch: &Node) -> Option<Node> {
        let result = match &object {
            None => {
                let message = "an earlier patch deleted this patch's object";
                Err(invalid(patch, message, "remove one of the two"))
            }
            Some(object) if patch::is_operation(patch) => {
                let operations = std::slice::from_ref(patch);
                patch::apply_operations(object, operations, &mut self.budget).map(Some)
            }
            Some(object) => self.merge(object.clone(), patch),
        };
        self.report.accept(result).unwrap_or(object)
    }

    fn merge(&mut self, mut object: Node, patch: &Node) -> Result<Option<Node>> {
        check_same_type(&object, patch)?;
        if self.is_lone_object {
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
        if !is_built_in(object.group()) {
            check_types(&object["spec"], &patch["spec"], self.report);
        }
        self.report.append(merged.warnings);
        self.schema_use.add(merged.schema_use);
        Ok(merged.object)
    }
}

/// A patch's value takes the quotes of the one that it replaces. The kind's schema is not known, so
/// quotes around a number in the manifest are taken to be meant.
fn check_types(old: &Node, patch: &Node, report: &mut Report) {
    for entry in patch.entries() {
        let (old, new) = (&old[entry.key.as_str()], &entry.value);
        let is_meant = || old.text().parse::<f64>().is_ok() || old.text().parse::<bool>().is_ok();
        if old.kind() == Kind::Quoted
            && (new.is_number() || new.kind() == Kind::Bool)
            && !is_meant()
        {
            let message = format!(
                "this `{}` becomes text, as the value that it replaces is in quotes",
                entry.key
            );
            let help = "remove the field from the manifest; if text is meant, put this in quotes";
            report.push(Code::NumberChanged.at(new.span, message).help(help));
        } else if old.is_map() {
            check_types(old, new, report);
        }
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
