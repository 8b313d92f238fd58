//! A JSON patch, as a step of a build. Follows `patchjson6902.Filter` (kustomize v5.8.1).

use super::transformer::Transformer;
use crate::api::secret;
use crate::diagnostic::{Code, Sources};
use crate::kustomize::folded;
use crate::kustomize::output::with_text_annotations;
use crate::kustomize::patch::{self, through_json};
use crate::kustomize::resource::Resource;
use crate::kustomize::resource_set::ResourceSet;
use crate::kustomize::selector::ResourceSelector;
use crate::kustomize::stop::{Stop, hand_over};
use crate::yaml::{self, Budget, Kind, Node};

pub(super) struct JsonPatch {
    operations: Node,
    target: ResourceSelector,
    remembers_names: bool,
}

impl JsonPatch {
    pub fn new(operations: &Node, target: ResourceSelector) -> Result<Self, Stop> {
        check_operations(operations)?;
        Ok(Self {
            operations: operations.clone(),
            target,
            remembers_names: true,
        })
    }

    /// References do not follow an object that `patchesJson6902` renames.
    pub fn forgetting_names(self) -> Self {
        Self {
            remembers_names: false,
            ..self
        }
    }

    fn patch(&self, resource: &mut Resource) -> Result<(), Stop> {
        if self.remembers_names {
            resource.remember_id();
        }
        let operations = self.operations.items();
        let mut object = through_json(&folded::rewritten(&resource.with_room_for_notes())?);
        if operations
            .iter()
            .any(|operation| operation.get("from").is_some())
        {
            // A value may be about to leave its Secret.
            object = secret::mark(&object);
        }
        let patched = match patch::apply_operations(&object, operations, &mut Budget::default()) {
            Ok(patched) => through_json(&patched),
            Err(error) if error.code == Code::LimitExceeded => return Err(error.into()),
            Err(error) => {
                let what = format!("a JSON patch that may fail ({})", error.message);
                return hand_over(error.span, what);
            }
        };
        // JSON has neither shared values nor any without a type.
        resource.shared.clear();
        resource.uncertain_types = Default::default();
        resource.set(patched, self.operations.span)?;
        resource.node = with_text_annotations(&resource.node);
        Ok(())
    }
}

impl Transformer for JsonPatch {
    fn apply(&self, resources: &mut ResourceSet, _: &Sources) -> Result<(), Stop> {
        let selects = |resource: &Resource| self.target.selects_for_patch(resource);
        for position in resources.find(&self.target.terms, selects) {
            resources.edit(position, |resource, _| self.patch(resource))?;
        }
        resources.hand_over_duplicates(self.operations.span)
    }
}

fn check_operations(operations: &Node) -> Result<(), Stop> {
    if operations.items().is_empty() || !operations.items().iter().all(Node::is_map) {
        return hand_over(operations.span, "a patch of an unusual shape");
    }
    // kustomize reads operations as YAML 1.1, where `yes` is a Boolean and a date is text.
    let is_ambiguous = |node: &Node| {
        let mut keys = node.entries().iter().map(|entry| &entry.key);
        (node.kind() == Kind::Plain && yaml::boolean(node.text()).is_some())
            || keys.any(|key| yaml::boolean(key).is_some() || yaml::needs_quotes(key))
    };
    for operation in operations.items() {
        if operation.any(&is_ambiguous) {
            return hand_over(
                operation.span,
                "a JSON patch with a word such as `yes` or `on`",
            );
        }
        let read = match operation["op"].text() {
            "test" => &operation["path"],
            _ => &operation["from"],
        };
        // These two paths would show kustomize's own annotations.
        if matches!(read.text(), "/metadata" | "/metadata/annotations") {
            return hand_over(read.span, "a JSON patch that reads all annotations");
        }
    }
    Ok(())
}
