//! `configMapGenerator`, `secretGenerator` and `generatorOptions`.

use std::collections::BTreeMap;

use super::draft::{Draft, quoted_pairs};
use super::inputs::read_inputs;
use crate::diagnostic::Code;
use crate::kustomize::directory::Directory;
use crate::kustomize::entry::field;
use crate::kustomize::id::Id;
use crate::kustomize::resource::Resource;
use crate::kustomize::resource_set::ResourceSet;
use crate::kustomize::scalar::new_string;
use crate::kustomize::shape::{flag, list, only_fields, optional_string, string_map};
use crate::kustomize::stop::{Stop, hand_over, invalid};
use crate::kustomize::unusual::check_object;
use crate::map;
use crate::yaml::{Budget, Node};

const FIELDS: [&str; 8] = [
    "name",
    "namespace",
    "behavior",
    "envs",
    "env",
    "literals",
    "files",
    "options",
];

/// The objects that generators have merged into or replaced, by position. Each is rebuilt once.
type Revised = BTreeMap<usize, Draft>;

pub fn generate_data(
    kustomization: &Node,
    directory: Directory,
    resources: &mut ResourceSet,
) -> Result<(), Stop> {
    let shared = checked_options(&kustomization["generatorOptions"])?;
    let mut revised = Revised::new();
    for (field, kind) in [
        ("configMapGenerator", "ConfigMap"),
        ("secretGenerator", "Secret"),
    ] {
        for entry in list(&kustomization[field])? {
            let options = [shared, checked_options(&entry["options"])?];
            let draft = read_entry(entry, kind, options, directory, &mut resources.budget)?;
            add(entry, draft, resources, &mut revised)?;
        }
    }
    for (position, draft) in revised {
        resources.edit(position, |resource, _| {
            resource.is_generated = true;
            resource.needs_hash &= !draft.is_unhashed;
            resource.shared.clear();
            resource.uncertain_types = Default::default();
            let span = draft.span;
            resource.set(draft.into_object(), span)
        })?;
    }
    Ok(())
}

/// The Secret of each entry of `secretGenerator` that can be read, before anything changes it.
pub fn generated_secrets(kustomization: &Node, directory: Directory) -> Vec<Node> {
    let (mut secrets, none) = (Vec::new(), Node::default());
    for entry in field(kustomization, "secretGenerator").items() {
        let draft = read_entry(
            entry,
            "Secret",
            [&none; 2],
            directory,
            &mut Budget::default(),
        );
        secrets.extend(draft.map(Draft::into_object));
    }
    secrets
}

fn checked_options(options: &Node) -> Result<&Node, Stop> {
    only_fields(
        options,
        &[
            "labels",
            "annotations",
            "disableNameSuffixHash",
            "immutable",
        ],
    )?;
    string_map(&options["labels"])?;
    string_map(&options["annotations"])?;
    flag(&options["disableNameSuffixHash"])?;
    flag(&options["immutable"])?;
    Ok(options)
}

/// An entry cannot switch off what `generatorOptions` switches on.
fn is_set([shared, own]: [&Node; 2], field: &str) -> Result<bool, Stop> {
    Ok(flag(&shared[field])? || flag(&own[field])?)
}

fn read_entry(
    entry: &Node,
    kind: &'static str,
    options: [&Node; 2],
    directory: Directory,
    budget: &mut Budget,
) -> Result<Draft, Stop> {
    let is_secret = kind == "Secret";
    if is_secret {
        only_fields(&entry.without("type"), &FIELDS)?;
    } else {
        only_fields(entry, &FIELDS)?;
    }
    let text = |field: &str| -> Result<Node, Stop> {
        let value = optional_string(&entry[field])?;
        Ok(new_string(value.text(), value.span))
    };
    let mut draft = Draft {
        kind,
        name: text("name")?,
        namespace: text("namespace")?,
        is_immutable: is_set(options, "immutable")?,
        is_unhashed: is_set(options, "disableNameSuffixHash")?,
        keeps_empty_data: is_secret,
        span: entry.span,
        ..Draft::default()
    };
    if draft.name.is_empty() {
        return invalid(entry.span, format!("this {kind} has no name"), "add `name`");
    }
    if is_secret {
        let mut secret_type = text("type")?;
        if secret_type.is_empty() {
            secret_type = Node::from("Opaque").at(entry.span);
        }
        draft.secret_type = Some(secret_type);
    }
    for options in options {
        draft.labels.extend(quoted_pairs(&options["labels"]));
        draft
            .annotations
            .extend(quoted_pairs(&options["annotations"]));
    }
    read_inputs(entry, is_secret, directory, &mut |input| {
        draft.add(input, budget)
    })?;
    Ok(draft)
}

/// Adds the object, or revises the one that has or had its name, as `behavior` says. Follows
/// `appendReplaceOrMerge` (kustomize v5.8.1).
fn add(
    entry: &Node,
    draft: Draft,
    resources: &mut ResourceSet,
    revised: &mut Revised,
) -> Result<(), Stop> {
    let behavior = optional_string(&entry["behavior"])?.text();
    let revises = matches!(behavior, "merge" | "replace");
    let metadata = map! { "name" => &draft.name, "namespace" => &draft.namespace };
    let identity = map! { "apiVersion" => "v1", "kind" => draft.kind, "metadata" => metadata };
    let invalid = |problem: &str, help: &str| {
        let message = format!("{} {problem}", identity.identity());
        Code::InvalidKustomization
            .at(entry.span, message)
            .help(help)
    };
    match resources.find_id(&Id::of(&identity))[..] {
        [] if revises => {
            let help = "give it the name and namespace of an earlier object, or remove `behavior`";
            Err(invalid(&format!("is not there to {behavior}"), help).into())
        }
        [] => {
            let needs_hash = !draft.is_unhashed;
            let mut resource = Resource::new(draft.into_object());
            check_object(&resource.node)?;
            resource.is_generated = true;
            resource.needs_hash = needs_hash;
            Ok(resources.append(resource)?)
        }
        [position] if revises => {
            let mut earlier = match revised.remove(&position) {
                Some(earlier) => earlier,
                None => Draft::of(&resources.get(position).node)?,
            };
            earlier.absorb(draft, behavior == "merge");
            revised.insert(position, earlier);
            Ok(())
        }
        [position] => {
            let help = "set `behavior` to `merge` or `replace`, in lower case";
            let error = invalid("is there already", help);
            Err(error
                .related(resources.get(position).node.span, "it is here")
                .into())
        }
        _ => hand_over(
            entry.span,
            "a generator whose name several objects have had",
        ),
    }
}
